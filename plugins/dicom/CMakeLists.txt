# GDCM's own CMake files name programs and bindings that Debian's -dev package leaves out.
find_path(gdcm_include gdcmPixmapReader.h PATH_SUFFIXES gdcm-3.0 REQUIRED)
include_directories(SYSTEM ${gdcm_include})
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)

headrace_add_shipped_plugin(dicom DOMAINS volume
  CPU_SOURCES deflated.cpp dicom_file.cpp frames.cpp grouping.cpp header_cache.cpp joining.cpp series.cpp subprocess.cpp
              geometry/repeats.cpp geometry/spacing.cpp geometry/stacking.cpp
              pixels/decoding.cpp pixels/pixel_layout.cpp pixels/pixel_reader.cpp pixels/values.cpp
  CPU_LIBRARIES gdcmCommon gdcmDICT gdcmDSED gdcmMSFF TBB::tbb ZLIB::ZLIB)
