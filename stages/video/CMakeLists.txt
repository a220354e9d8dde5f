find_package(hwy REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
pkg_check_modules(libav REQUIRED IMPORTED_TARGET libavcodec libavformat libavutil libswresample libswscale)

# All that calls libav is in the library, since libav has one log for the whole process.
file(GLOB library_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} decode/*.cpp decode/nvdec/*.cpp
  decode/software/*.cpp demux/*.cpp encode/*.cpp encode/split/*.cpp libav/*.cpp sound/*.cpp export/timecodes.cpp
  headers/*.cpp timing/*.cpp fixity/digest.cpp fixity/frame_hasher.cpp)
list(FILTER library_sources EXCLUDE REGEX "/(decode|backend)\\.cpp$")
list(APPEND library_sources import/fit_list.cpp import/frame_finder.cpp import/list_text.cpp import/parse_csv.cpp
  import/parse_edl.cpp import/parse_json.cpp import/read_list.cpp)
headrace_add_domain(video USES image CPU_SOURCES ${library_sources}
  LIBRARIES PkgConfig::libav OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(headrace_video PRIVATE HEADRACE_WITH_CUDA=$<BOOL:${HEADRACE_WITH_CUDA}>)
target_include_directories(headrace_video SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

# The report's fixed parts become report_panel, report_script and so on. A script uses those before it.
set(report_parts "#pragma once\n")
set(report_scripts film shots places saving filmstrip checks timeline cards editor controls)
list(TRANSFORM report_scripts REPLACE ".+" "script/\\0.js")
function(add_report_part name)
  set(whole)
  foreach(part IN LISTS ARGN)
    file(READ export/report/${part} text)
    string(APPEND whole "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/report/${part})
  endforeach()
  set(report_parts "${report_parts}inline constexpr const char* report_${name} = R\"part(${whole})part\";\n" PARENT_SCOPE)
endfunction()
add_report_part(panel panel.html)
add_report_part(editor editor.html)
add_report_part(style style.css)
add_report_part(script ${report_scripts})
file(CONFIGURE OUTPUT report_parts.hpp CONTENT "@report_parts@" @ONLY)
include_directories(${CMAKE_CURRENT_BINARY_DIR})

# The catalogue's fixed parts become catalogue_body, catalogue_script and catalogue_style.
set(catalogue_parts "#pragma once\n")
foreach(part body.html script.js style.css)
  file(READ catalogue/page/${part} text)
  cmake_path(GET part STEM name)
  string(APPEND catalogue_parts "inline constexpr const char* catalogue_${name} = R\"part(${text})part\";\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS catalogue/page/${part})
endforeach()
file(CONFIGURE OUTPUT catalogue_parts.hpp CONTENT "@catalogue_parts@" @ONLY)

# Highway includes these files once for each instruction set.
set_source_files_properties(otsu/histogram_loops.cpp shots/matching.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(headrace_cuda_joins otsu=shots top=shots)
headrace_add_shipped_plugin(video DOMAINS table video
  SOURCES decode/ffv1/backend.cpp decode/ffv1/configuration.cpp decode/nvdec/backend.cpp
          decode/packed/backend.cpp decode/packed/packing.cpp decode/prores/backend.cpp
          decode/decode.cpp gray.cpp
          otsu/block_compare.cpp otsu/block_histogram.cpp otsu/frame_histogram.cpp otsu/otsu.cpp
          otsu/reel_threshold.cpp otsu/shift.cpp otsu/vote.cpp
          shots/changes.cpp shots/shrink.cpp shots/sketch.cpp shots/tint.cpp
  CPU_SOURCES frame_times.cpp picture_reel_format.cpp import/read_shots.cpp
              export/report/page_data.cpp export/report/page_filmstrip.cpp export/report/page_markup.cpp
              fixity/checksum_lists.cpp fixity/comparison.cpp fixity/fixity.cpp fixity/sidecars.cpp
              fixity/stored_fixity.cpp fixity/verifier.cpp
              select/sample.cpp select/trim.cpp otsu/cuts.cpp otsu/histogram_loops.cpp
              shots/matching.cpp shots/shots.cpp shots/transitions.cpp shots/detector/candidates.cpp
              shots/detector/damage.cpp shots/detector/evidence.cpp shots/detector/network.cpp
              shots/detector/odds.cpp
              export/album.cpp export/split.cpp export/thumbnails.cpp export/write_chapters.cpp
              export/write_edl.cpp export/write_otio.cpp export/write_qp.cpp export/write_report.cpp
              export/write_shots.cpp export/write.cpp
              export/edit_list.cpp export/write_ale.cpp export/write_xml.cpp
              catalogue/reel_summary.cpp catalogue/write_catalogue.cpp
  CPU_LIBRARIES hwy::hwy PkgConfig::libav)
