find_package(CLI11 REQUIRED)
find_package(TBB REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

file(GLOB library_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  collection/*.cpp collection/freshness/*.cpp collection/series/*.cpp
  io/*.cpp pipeline/*.cpp runtime/*.cpp runtime/nodes/*.cpp)
list(REMOVE_ITEM library_sources pipeline/manifest_tool.cpp)
list(APPEND library_sources device/algorithms.cpp device/host_limits.cpp device/host_pool.cpp device/memory.cpp)
if(HEADRACE_WITH_CUDA)
  list(APPEND library_sources device/cuda_gpu.cpp device/cuda_interop.cpp device/pinned_ring.cpp)
else()
  list(APPEND library_sources device/no_gpu.cpp)
endif()

# Domains and plugins link to this. They see include/ and nothing else.
add_library(headrace_library SHARED)
add_library(headrace::framework ALIAS headrace_library)
headrace_add_cpu_sources(headrace_library ${HEADRACE_UNITY} ${library_sources})
set_target_properties(headrace_library PROPERTIES OUTPUT_NAME headrace EXPORT_NAME framework)
target_compile_features(headrace_library PUBLIC cxx_std_20)
target_include_directories(headrace_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:include> PRIVATE .)
# A plugin or program then loads only the domains' libraries that it calls.
target_link_options(headrace_library PUBLIC LINKER:--as-needed)
# Calls within the library are bound when it is linked, which shortens every command's start.
target_link_options(headrace_library PRIVATE LINKER:-Bsymbolic-functions)
target_compile_definitions(headrace_library PRIVATE
  HEADRACE_VERSION="${PROJECT_VERSION}" HEADRACE_WITH_CUDA=$<BOOL:${HEADRACE_WITH_CUDA}>)
target_link_libraries(headrace_library PRIVATE
  fmt::fmt nlohmann_json::nlohmann_json PkgConfig::xxhash TBB::tbb Threads::Threads yaml-cpp)
if(HEADRACE_WITH_CUDA)
  target_sources(headrace_library PRIVATE device/cuda_algorithms.cu)
  target_compile_options(headrace_library PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda --expt-relaxed-constexpr>)
  target_include_directories(headrace_library SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

# This part of the library sets a run up. No data passes through it, and -O1 saves a third of its build.
file(GLOB setup_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  conformance/*.cpp embed/*.cpp workers/*.cpp)
add_library(headrace_setup OBJECT)
headrace_add_cpu_sources(headrace_setup ${HEADRACE_UNITY} ${setup_sources})
target_include_directories(headrace_setup PRIVATE . include)
target_compile_definitions(headrace_setup PRIVATE $<TARGET_PROPERTY:headrace_library,COMPILE_DEFINITIONS>)
target_compile_options(headrace_setup PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(headrace_setup PRIVATE TBB::tbb yaml-cpp)
target_link_libraries(headrace_library PRIVATE headrace_setup)

# What the program and the tests link to: the same, with the framework's own headers.
add_library(headrace_internals INTERFACE)
target_include_directories(headrace_internals INTERFACE .)
target_link_libraries(headrace_internals INTERFACE headrace_library fmt::fmt nlohmann_json::nlohmann_json)

file(GLOB cli_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/*.cpp cli/commands/*.cpp)
list(REMOVE_ITEM cli_sources cli/main.cpp)
# The program and the Python module both hold the commands.
add_library(headrace_commands STATIC)
headrace_add_cpu_sources(headrace_commands ${HEADRACE_UNITY} ${cli_sources})
target_compile_definitions(headrace_commands PUBLIC HEADRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(headrace_commands PUBLIC headrace_internals PRIVATE CLI11::CLI11)

add_executable(headrace cli/main.cpp)
add_executable(headrace::program ALIAS headrace)
set_target_properties(headrace PROPERTIES EXPORT_NAME program)
target_link_libraries(headrace PRIVATE headrace_commands)

add_executable(headrace-manifest pipeline/manifest_tool.cpp)
add_executable(headrace::manifest ALIAS headrace-manifest)
set_target_properties(headrace-manifest PROPERTIES EXPORT_NAME manifest)
target_link_libraries(headrace-manifest PRIVATE headrace_internals)

# No time that users notice is spent in the program's own code, which compiles much quicker at -O1.
target_compile_options(headrace_commands PRIVATE $<$<CONFIG:Release>:-O1>)
headrace_use_pch(headrace_commands headrace-manifest headrace_library headrace_setup)

install(TARGETS headrace headrace_library EXPORT headrace-targets RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS headrace-manifest EXPORT headrace-targets RUNTIME DESTINATION libexec)
install(DIRECTORY include/headrace DESTINATION include)
