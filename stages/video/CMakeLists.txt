find_package(hwy REQUIRED)
pkg_check_modules(libav REQUIRED IMPORTED_TARGET libavcodec libavformat libavutil libswresample libswscale)

# One copy for both devices' libraries, since libav has one log for the whole process.
file(GLOB libav_sources CONFIGURE_DEPENDS formats/*.cpp)
add_library(headrace_libav SHARED ${libav_sources})
set_target_properties(headrace_libav PROPERTIES UNITY_BUILD ${HEADRACE_UNITY} UNITY_BUILD_BATCH_SIZE 16
  CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${plugin_directory} INSTALL_RPATH "$ORIGIN/..")
target_compile_definitions(headrace_libav PRIVATE HEADRACE_WITH_CUDA=$<BOOL:${HEADRACE_WITH_CUDA}>)
target_include_directories(headrace_libav SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(headrace_libav PRIVATE headrace::headrace fmt::fmt PkgConfig::libav Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS headrace_libav LIBRARY DESTINATION ${plugin_folder})

# The report's fixed parts become report_head, report_panel and so on.
set(report_parts "#pragma once\n")
foreach(part head.html panel.html script.js style.css)
  file(READ report/${part} text)
  cmake_path(GET part STEM name)
  string(APPEND report_parts "inline constexpr const char* report_${name} = R\"part(${text})part\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/${part})
endforeach()
file(CONFIGURE OUTPUT report_parts.hpp CONTENT "@report_parts@" @ONLY)
include_directories(${CMAKE_CURRENT_BINARY_DIR})

headrace_add_plugin(video DIRECTORY ${plugin_directory} TOGETHER 5
  SOURCES block_compare.cpp block_histogram.cpp changes.cpp decode.cpp frame_histogram.cpp gray.cpp
          otsu.cpp reel_threshold.cpp shift.cpp shrink.cpp sketch.cpp tint.cpp vote.cpp
  CPU_SOURCES album.cpp cuts.cpp frame_times.cpp histogram_loops.cpp matching.cpp shots.cpp split.cpp
              thumbnails.cpp transitions.cpp judging/blends.cpp judging/cuts.cpp
              judging/damage.cpp judging/fades.cpp
              write_chapters.cpp write_edl.cpp write_otio.cpp write_qp.cpp write_report.cpp write_shots.cpp
  LIBRARIES headrace_libav
  CPU_LIBRARIES fmt::fmt hwy::hwy nlohmann_json::nlohmann_json PkgConfig::libav)
headrace_install_plugin(video ${plugin_folder})
