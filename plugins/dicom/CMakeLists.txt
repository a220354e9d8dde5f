# GDCM's own CMake files name programs and bindings that Debian's -dev package leaves out.
find_path(gdcm_include gdcmPixmapReader.h PATH_SUFFIXES gdcm-3.0 REQUIRED)
include_directories(SYSTEM ${gdcm_include})

headrace_add_plugin(dicom DIRECTORY ${plugin_directory} CPU_SOURCES apart.cpp dicom_file.cpp series.cpp
  CPU_LIBRARIES fmt::fmt gdcmCommon gdcmDSED gdcmMSFF nlohmann_json::nlohmann_json)
headrace_install_plugin(dicom ${plugin_folder})
