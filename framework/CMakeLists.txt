find_package(CLI11 REQUIRED)
find_package(TBB REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# What plugins link to. They see include/ and nothing else.
add_library(headrace_library SHARED
  batch/files.cpp batch/input_list.cpp batch/inputs.cpp batch/installation.cpp batch/recipe.cpp
  batch/result_draft.cpp batch/results.cpp batch/run_record.cpp batch/survey.cpp batch/verdict.cpp
  conformance/answer.cpp conformance/suite.cpp
  device/algorithms.cpp device/allowance.cpp device/host_pool.cpp device/memory.cpp
  embed/host.cpp embed/pipeline.cpp embed/running.cpp
  pipeline/catalog.cpp pipeline/declaration.cpp pipeline/manifest.cpp pipeline/manifest_file.cpp
  pipeline/nesting.cpp pipeline/option_value.cpp pipeline/options.cpp pipeline/plan.cpp pipeline/problems.cpp
  pipeline/whole_file.cpp pipeline/wiring.cpp pipeline/yaml_tree.cpp
  readers/point_reader.cpp readers/random_file.cpp readers/volume_reader.cpp
  runtime/credit.cpp runtime/engine.cpp runtime/items.cpp runtime/junction.cpp
  runtime/neighbours.cpp runtime/node.cpp runtime/session.cpp runtime/source_node.cpp
  runtime/stage_node.cpp runtime/trace.cpp
  workers/gpu_benefit.cpp workers/line.cpp workers/supervisor.cpp workers/worker.cpp workers/worker_process.cpp)
add_library(headrace::headrace ALIAS headrace_library)
set_target_properties(headrace_library PROPERTIES OUTPUT_NAME headrace EXPORT_NAME headrace)
target_compile_features(headrace_library PUBLIC cxx_std_20)
target_include_directories(headrace_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/stages/video/include>
  $<INSTALL_INTERFACE:include> PRIVATE .)
target_compile_definitions(headrace_library PRIVATE
  HEADRACE_VERSION="${PROJECT_VERSION}" HEADRACE_WITH_CUDA=$<BOOL:${HEADRACE_WITH_CUDA}>)
target_link_libraries(headrace_library PRIVATE
  fmt::fmt nlohmann_json::nlohmann_json PkgConfig::xxhash TBB::tbb Threads::Threads yaml-cpp)
if(HEADRACE_WITH_CUDA)
  target_sources(headrace_library PRIVATE device/cuda_algorithms.cu device/cuda_gpu.cpp device/pinned_ring.cpp)
  target_compile_options(headrace_library PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda --expt-relaxed-constexpr>)
  target_include_directories(headrace_library SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(headrace_library PRIVATE device/no_gpu.cpp)
endif()

# What the program and the tests link to: the same, with the framework's own headers.
add_library(headrace_internals INTERFACE)
target_include_directories(headrace_internals INTERFACE .)
target_link_libraries(headrace_internals INTERFACE headrace_library fmt::fmt nlohmann_json::nlohmann_json)

add_executable(headrace
  cli/check.cpp cli/conform.cpp cli/doctor.cpp cli/explain.cpp cli/grammar.cpp cli/index_page.cpp cli/info.cpp
  cli/main.cpp cli/new_plugin.cpp cli/pipelines.cpp cli/progress_bar.cpp cli/request.cpp cli/run.cpp cli/run_log.cpp
  cli/schema.cpp cli/stages.cpp cli/status.cpp cli/submit.cpp)
add_executable(headrace::program ALIAS headrace)
set_target_properties(headrace PROPERTIES EXPORT_NAME program)
target_compile_definitions(headrace PRIVATE HEADRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(headrace PRIVATE headrace_internals CLI11::CLI11)

add_executable(headrace-manifest pipeline/manifest_tool.cpp)
add_executable(headrace::manifest ALIAS headrace-manifest)
set_target_properties(headrace-manifest PROPERTIES EXPORT_NAME manifest)
target_link_libraries(headrace-manifest PRIVATE headrace_internals)

set_target_properties(headrace headrace_library PROPERTIES UNITY_BUILD ${HEADRACE_UNITY} UNITY_BUILD_MODE GROUP)
foreach(folder batch cli conformance embed pipeline readers runtime workers)
  file(GLOB sources ${folder}/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()

install(TARGETS headrace headrace_library EXPORT headrace-targets RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS headrace-manifest EXPORT headrace-targets RUNTIME DESTINATION libexec)
install(DIRECTORY include/headrace DESTINATION include)
