# These take a quarter of the time of an optimised build, and more of any other.
set(headers <algorithm> <cmath> <filesystem> <fstream> <functional> <map> <mutex> <set> <sstream> <thread>
  <fmt/format.h> <nlohmann/json.hpp> <headrace/headrace.hpp>)
foreach(target headrace headrace_libav headrace_library points_cpu video_cpu volume_cpu)
  target_precompile_headers(${target} PRIVATE ${headers})
endforeach()
target_precompile_headers(headrace_library PRIVATE <oneapi/tbb/flow_graph.h>)
if(HEADRACE_TESTS)
  target_precompile_headers(headrace-tests PRIVATE ${headers} <rapidcheck.h>)
endif()
