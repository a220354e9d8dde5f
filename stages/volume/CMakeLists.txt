find_package(BZip2 REQUIRED)
find_package(hwy REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_library(nifti_library nifti2 REQUIRED)
find_path(nifti_include nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
include_directories(SYSTEM ${nifti_include})

headrace_add_plugin(volume DIRECTORY ${plugin_directory} TOGETHER 4
  SOURCES arithmetic.cpp filters.cpp slices.cpp statistics.cpp filters/gaussian_gpu.cpp filters/median.cpp
  CPU_SOURCES read.cpp write.cpp write_slices.cpp write_statistics.cpp filters/gaussian_cpu.cpp
              formats/metaimage.cpp formats/nifti.cpp formats/npy.cpp formats/nrrd.cpp
              formats/streamed_reader.cpp formats/tiff.cpp
  CPU_LIBRARIES BZip2::BZip2 fmt::fmt hwy::hwy nlohmann_json::nlohmann_json PNG::PNG TIFF::TIFF ZLIB::ZLIB
                ${nifti_library})
headrace_install_plugin(volume ${plugin_folder})
