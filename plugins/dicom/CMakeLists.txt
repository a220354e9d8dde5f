# GDCM's own CMake files name programs and bindings that Debian's -dev package leaves out.
find_path(gdcm_include gdcmPixmapReader.h PATH_SUFFIXES gdcm-3.0 REQUIRED)
include_directories(SYSTEM ${gdcm_include})

headrace_add_shipped_plugin(dicom DOMAINS volume CPU_SOURCES dicom_file.cpp series.cpp subprocess.cpp
  CPU_LIBRARIES gdcmCommon gdcmDSED gdcmMSFF)
