cmake_minimum_required(VERSION 3.25)
project(headrace VERSION 0.1.0 LANGUAGES CXX)

option(HEADRACE_CUDA "Build for NVIDIA GPUs too, if nvcc is found" ON)
option(HEADRACE_TESTS "Build the tests and benchmarks" OFF)
option(HEADRACE_WERROR "Make warnings errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build tree is laid out as an install prefix is, and both find their parts by relative paths.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

include(cmake/cuda.cmake)
include(cmake/warnings.cmake)
include(cmake/add_plugin.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

set(plugin_folder lib/headrace)
set(plugin_directory ${PROJECT_BINARY_DIR}/${plugin_folder})
add_subdirectory(framework)
add_subdirectory(stages)
add_subdirectory(plugins/dicom)
add_subdirectory(plugins/e57)
add_subdirectory(plugins/film_check)
add_subdirectory(plugins/terrain)
add_subdirectory(packaging)

file(GLOB pipelines CONFIGURE_DEPENDS pipelines/*.yaml)
file(COPY ${pipelines} DESTINATION share/headrace/pipelines)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pipelines})
install(FILES ${pipelines} DESTINATION share/headrace/pipelines)

if(HEADRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
