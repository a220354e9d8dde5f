# Speeds up Headrace's own build with ccache, one precompiled header, and a unity build of each folder.

find_program(ccache ccache)
if(ccache AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache's manual asks for these settings wherever a header is precompiled.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${ccache})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${ccache})
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>"
                      "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# g++ otherwise collects its garbage from 128 MiB on, which costs a twentieth of a large file's time.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=524288>)

set(headrace_by_folder)
if(HEADRACE_UNITY)
  set(headrace_by_folder BY_FOLDER)
endif()

set(headrace_precompiled ${CMAKE_CURRENT_LIST_DIR}/precompiled.hpp)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(headrace_pch OBJECT)
# The header needs the same -ffp-contract as its users: g++ goes back to the header's setting after a
# `#pragma GCC target`, which Highway uses.
headrace_add_cpu_sources(headrace_pch OFF ${PROJECT_BINARY_DIR}/empty.cpp)
set_target_properties(headrace_pch PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(headrace_pch PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_precompile_headers(headrace_pch PRIVATE ${headrace_precompiled})

# Makes each target's C++ files use the precompiled header. A compiler ignores it unless the flags agree.
function(headrace_use_pch)
  foreach(target IN LISTS ARGN)
    target_link_libraries(${target} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fPIC>)
    target_precompile_headers(${target} REUSE_FROM headrace_pch)
  endforeach()
endfunction()
