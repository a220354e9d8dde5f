# The flags are the library's public ones, so whatever links to it has them, in any project.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR HEADRACE_WITH_CUDA)
  message(FATAL_ERROR "HEADRACE_SANITIZE needs Clang and -DHEADRACE_CUDA=OFF, as the preset sanitize has")
endif()
set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
target_compile_options(headrace_library PUBLIC ${sanitizers} -gline-tables-only
  # Calls in place of inline checks, and no tables that go unread, make the build much shorter.
  -fsanitize-address-outline-instrumentation -fno-sanitize-coverage=stack-depth,indirect-calls
  # For __COUNTER__, and for what libstdc++ 12 uses within stable_sort.
  -Wno-c2y-extensions -Wno-deprecated-declarations)
target_compile_definitions(headrace_library PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(headrace_library PUBLIC ${sanitizers})

# Unoptimised, two thirds of a file's time would go to these.
set(headers <algorithm> <cmath> <filesystem> <fstream> <functional> <map> <mutex> <set> <sstream> <thread>
  <fmt/format.h> <nlohmann/json.hpp> <headrace/headrace.hpp>)
foreach(target headrace headrace_libav headrace_library points_cpu video_cpu volume_cpu)
  target_precompile_headers(${target} PRIVATE ${headers})
endforeach()
target_precompile_headers(headrace_library PRIVATE <oneapi/tbb/flow_graph.h>)
if(HEADRACE_TESTS)
  target_precompile_headers(headrace-tests PRIVATE ${headers} <rapidcheck.h>)
endif()
