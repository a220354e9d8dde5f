cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(negative LANGUAGES CXX)

find_package(headrace REQUIRED)
headrace_add_plugin(negative SOURCES invert.cpp)

enable_testing()
foreach(device cpu auto)
  add_test(NAME invert.${device} COMMAND ${CMAKE_COMMAND}
    -DHEADRACE=$<TARGET_FILE:headrace::program> -DDEVICE=${device} -P ${PROJECT_SOURCE_DIR}/test.cmake)
endforeach()
