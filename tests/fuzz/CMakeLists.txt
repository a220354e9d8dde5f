# Every build compiles the fuzzer's entry points, so that they are linted.
add_library(headrace_fuzz_targets STATIC fuzzer.cpp masters.cpp packets.cpp targets.cpp)
target_compile_options(headrace_fuzz_targets PRIVATE -O0)
target_include_directories(headrace_fuzz_targets PUBLIC .. PRIVATE ${PROJECT_SOURCE_DIR}/stages)
target_link_libraries(headrace_fuzz_targets PUBLIC headrace_internals
  PRIVATE headrace_rig PkgConfig::libav)

add_executable(headrace-replay replay.cpp)
target_link_libraries(headrace-replay PRIVATE headrace_fuzz_targets)

if(HEADRACE_SANITIZE)
  add_executable(headrace-fuzz $<TARGET_OBJECTS:headrace_fuzz_targets>)
  target_link_libraries(headrace-fuzz PRIVATE headrace_fuzz_targets -fsanitize=fuzzer)
endif()
