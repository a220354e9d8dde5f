# Speeds up Headrace's own build with ccache, one precompiled header, and a unity build of each folder.

find_program(ccache ccache)
if(ccache AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache's manual asks for these settings wherever a header is precompiled.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${ccache})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${ccache})
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>"
                      "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

set(headrace_by_folder)
if(HEADRACE_UNITY)
  set(headrace_by_folder BY_FOLDER)
endif()

# Only third-party headers are precompiled, so that editing one of Headrace's does not rebuild everything.
set(headrace_stable_headers <algorithm> <array> <charconv> <chrono> <cmath> <condition_variable> <deque>
  <filesystem> <fstream> <functional> <map> <memory> <mutex> <optional> <set> <span> <sstream> <string> <thread>
  <variant> <vector> <fmt/format.h> <nlohmann/json.hpp>)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(headrace_pch OBJECT)
# The header needs the same -ffp-contract as its users: g++ goes back to the header's setting after a
# `#pragma GCC target`, which Highway uses.
headrace_add_cpu_sources(headrace_pch OFF ${PROJECT_BINARY_DIR}/empty.cpp)
set_target_properties(headrace_pch PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(headrace_pch PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_precompile_headers(headrace_pch PRIVATE ${headrace_stable_headers})

# Makes each target's C++ files use the precompiled header. A compiler ignores it unless the flags agree.
function(headrace_use_pch)
  foreach(target IN LISTS ARGN)
    target_link_libraries(${target} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fPIC>)
    target_precompile_headers(${target} REUSE_FROM headrace_pch)
  endforeach()
endfunction()
