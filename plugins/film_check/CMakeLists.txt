cmake_minimum_required(VERSION 3.25)
if(NOT TARGET headrace::headrace)  # Built alone, against an installation.
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
  project(film_check LANGUAGES CXX)
  find_package(headrace REQUIRED)
  set(plugin_folder lib/headrace)
endif()
find_package(fmt REQUIRED)

headrace_add_plugin(film_check DIRECTORY ${plugin_directory} TOGETHER 2
  SOURCES cells.cpp measure.cpp
  CPU_SOURCES judge.cpp write.cpp
  CPU_LIBRARIES fmt::fmt)
headrace_install_plugin(film_check ${plugin_folder})
