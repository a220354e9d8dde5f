find_package(hwy REQUIRED)
pkg_check_modules(libav REQUIRED IMPORTED_TARGET libavcodec libavformat libavutil libswscale)

include_directories(.)
add_subdirectory(points)

# One copy for both devices' libraries, since libav has one log for the whole process.
add_library(headrace_libav SHARED
  video/formats/batcher.cpp video/formats/complaints.cpp video/formats/container.cpp
  video/formats/declared_length.cpp video/formats/decode_video.cpp video/formats/decoder.cpp
  video/formats/describe_video.cpp video/formats/entry_points.cpp
  video/formats/planar_copy.cpp video/formats/run_decoder.cpp)
set_target_properties(headrace_libav PROPERTIES
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${plugin_directory} INSTALL_RPATH "$ORIGIN/..")
target_compile_definitions(headrace_libav PRIVATE HEADRACE_WITH_CUDA=$<BOOL:${HEADRACE_WITH_CUDA}>)
target_include_directories(headrace_libav SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(headrace_libav PRIVATE headrace::headrace fmt::fmt PkgConfig::libav Threads::Threads)
install(TARGETS headrace_libav LIBRARY DESTINATION ${plugin_folder})

headrace_add_plugin(video DIRECTORY ${plugin_directory}
  SOURCES video/block_compare.cpp video/block_histogram.cpp video/decode.cpp video/frame_histogram.cpp
          video/gray.cpp video/otsu.cpp video/reel_threshold.cpp video/shift.cpp video/vote.cpp
  CPU_SOURCES video/cuts.cpp video/frame_times.cpp video/histogram_loops.cpp video/write_shots.cpp
  LIBRARIES headrace_libav
  CPU_LIBRARIES fmt::fmt hwy::hwy nlohmann_json::nlohmann_json)
headrace_install_plugin(video ${plugin_folder})

headrace_add_plugin(table DIRECTORY ${plugin_directory} CPU_SOURCES table/write.cpp CPU_LIBRARIES fmt::fmt)
headrace_install_plugin(table ${plugin_folder})
