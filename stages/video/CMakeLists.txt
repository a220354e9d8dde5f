find_package(hwy REQUIRED)
pkg_check_modules(libav REQUIRED IMPORTED_TARGET libavcodec libavformat libavutil libswresample libswscale)

# One copy for both devices' libraries, since libav has one log for the whole process.
file(GLOB libav_sources CONFIGURE_DEPENDS decode/*.cpp decode/nvdec/*.cpp decode/software/*.cpp demux/*.cpp
  encode/*.cpp libav/*.cpp sound/*.cpp export/timecodes.cpp)
list(FILTER libav_sources EXCLUDE REGEX "/(decode|backend)\\.cpp$")
add_library(headrace_libav SHARED ${libav_sources})
set_target_properties(headrace_libav PROPERTIES UNITY_BUILD ${HEADRACE_UNITY} UNITY_BUILD_BATCH_SIZE 16
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${plugin_directory} INSTALL_RPATH "$ORIGIN/..")
target_compile_definitions(headrace_libav PRIVATE HEADRACE_WITH_CUDA=$<BOOL:${HEADRACE_WITH_CUDA}>)
target_include_directories(headrace_libav SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(headrace_libav PRIVATE headrace::headrace fmt::fmt PkgConfig::libav Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS headrace_libav LIBRARY DESTINATION ${plugin_folder})
install(DIRECTORY include/headrace DESTINATION include)

# The report's fixed parts become report_head, report_panel and so on.
set(report_parts "#pragma once\n")
foreach(part head.html panel.html script.js style.css)
  file(READ export/report/${part} text)
  cmake_path(GET part STEM name)
  string(APPEND report_parts "inline constexpr const char* report_${name} = R\"part(${text})part\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/report/${part})
endforeach()
file(CONFIGURE OUTPUT report_parts.hpp CONTENT "@report_parts@" @ONLY)
include_directories(${CMAKE_CURRENT_BINARY_DIR})

headrace_add_plugin(video DIRECTORY ${plugin_directory} TOGETHER 6
  SOURCES decode/ffv1/backend.cpp decode/ffv1/configuration.cpp decode/nvdec/backend.cpp
          decode/packed/backend.cpp decode/packed/packing.cpp decode/prores/backend.cpp
          decode/decode.cpp gray.cpp
          otsu/block_compare.cpp otsu/block_histogram.cpp otsu/frame_histogram.cpp otsu/otsu.cpp
          otsu/reel_threshold.cpp otsu/shift.cpp otsu/vote.cpp
          shots/changes.cpp shots/shrink.cpp shots/sketch.cpp shots/tint.cpp
  CPU_SOURCES frame_times.cpp otsu/cuts.cpp otsu/histogram_loops.cpp
              shots/matching.cpp shots/shots.cpp shots/transitions.cpp shots/judging/blends.cpp
              shots/judging/cuts.cpp shots/judging/damage.cpp shots/judging/fades.cpp
              export/album.cpp export/split.cpp export/thumbnails.cpp export/write_chapters.cpp
              export/write_edl.cpp export/write_otio.cpp export/write_qp.cpp export/write_report.cpp
              export/write_shots.cpp
  LIBRARIES headrace_libav
  CPU_LIBRARIES fmt::fmt hwy::hwy nlohmann_json::nlohmann_json PkgConfig::libav)
headrace_install_plugin(video ${plugin_folder})
