cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(classify LANGUAGES CXX)

find_package(headrace REQUIRED)
# SOURCES are built for the CPU and the GPU. Files are always read and written on the CPU.
headrace_add_plugin(classify SOURCES by_neighbours.cpp CPU_SOURCES xyzc_format.cpp)

enable_testing()
foreach(device cpu auto)
  add_test(NAME classify.${device} COMMAND ${CMAKE_COMMAND}
    -DHEADRACE=$<TARGET_FILE:headrace::program> -DDEVICE=${device} -P ${PROJECT_SOURCE_DIR}/test.cmake)
endforeach()
