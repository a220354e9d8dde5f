# The flags are the library's public ones, so whatever links to it has them, in any project.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR HEADRACE_WITH_CUDA)
  message(FATAL_ERROR "HEADRACE_SANITIZE needs Clang and -DHEADRACE_CUDA=OFF, as the preset sanitize has")
endif()
set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
foreach(target headrace_library headrace_pch)
  target_compile_options(${target} PUBLIC ${sanitizers} -gline-tables-only
    # Calls in place of inline checks, and no tables that go unread, make the build much shorter.
    -fsanitize-address-outline-instrumentation -fno-sanitize-coverage=stack-depth,indirect-calls
    # For __COUNTER__, and for what libstdc++ 12 uses within stable_sort.
    -Wno-c2y-extensions -Wno-deprecated-declarations)
  target_compile_definitions(${target} PUBLIC _GLIBCXX_ASSERTIONS)
endforeach()
target_link_options(headrace_library PUBLIC ${sanitizers})
