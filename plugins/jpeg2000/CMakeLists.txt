# The parser needs no GPU, so that every build can test it.
add_library(headrace_jpeg2000_parser STATIC EXCLUDE_FROM_ALL)
target_include_directories(headrace_jpeg2000_parser INTERFACE ..)
target_link_libraries(headrace_jpeg2000_parser PUBLIC headrace::video)
headrace_add_cpu_sources(headrace_jpeg2000_parser ${HEADRACE_UNITY} codestream.cpp packet_headers.cpp)
headrace_use_pch(headrace_jpeg2000_parser)

# scripts/set-up.sh fetches NVIDIA's nvJPEG2000 from PyPI into build/nvjpeg2000.
set(fetched ${PROJECT_SOURCE_DIR}/build/nvjpeg2000/nvidia/nvjpeg2k)
find_path(nvjpeg2000_include nvjpeg2k.h HINTS ${fetched}/include)
find_library(nvjpeg2000_library libnvjpeg2k.so.0 HINTS ${fetched}/lib)

if(HEADRACE_WITH_CUDA AND nvjpeg2000_include AND nvjpeg2000_library)
  headrace_add_shipped_plugin(jpeg2000 DOMAINS video SOURCES backend.cpp LIBRARIES headrace_jpeg2000_parser ${CMAKE_DL_LIBS})
  target_include_directories(jpeg2000_cuda SYSTEM PRIVATE ${nvjpeg2000_include})
  # The plugin loads this copy when it first meets JPEG 2000.
  set_target_properties(jpeg2000_cpu jpeg2000_cuda PROPERTIES BUILD_RPATH ${plugin_directory})
  file(REAL_PATH ${nvjpeg2000_library} library_file)
  configure_file(${library_file} ${plugin_directory}/libnvjpeg2k.so.0 COPYONLY)
  install(FILES ${plugin_directory}/libnvjpeg2k.so.0 DESTINATION ${plugin_folder})
else()
  message(STATUS "No nvJPEG2000 was found, so libavcodec will decode JPEG 2000")
  headrace_add_shipped_plugin(jpeg2000 DOMAINS video CPU_SOURCES absent.cpp)
endif()
