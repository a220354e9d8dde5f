# Enables the sanitizers. The flags are public, so every target that links to the library gets them, in any project.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR HEADRACE_WITH_CUDA)
  message(FATAL_ERROR "HEADRACE_SANITIZE needs Clang and -DHEADRACE_CUDA=OFF, as the preset sanitize has")
endif()
set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
foreach(target headrace_library headrace_pch headrace_setup)
  target_compile_options(${target} PUBLIC ${sanitizers} -gline-tables-only
    # Using calls in place of inline checks, and leaving out unused coverage data, makes the build much faster.
    -fsanitize-address-outline-instrumentation -fno-sanitize-coverage=stack-depth,indirect-calls
    # Clang would warn about __COUNTER__, and about a deprecated call in libstdc++ 12's stable_sort.
    -Wno-c2y-extensions -Wno-deprecated-declarations)
  target_compile_definitions(${target} PUBLIC _GLIBCXX_ASSERTIONS)
endforeach()
target_link_options(headrace_library PUBLIC ${sanitizers})
