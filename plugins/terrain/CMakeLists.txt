cmake_minimum_required(VERSION 3.25)
if(NOT TARGET headrace::headrace)  # Built alone, against an installation.
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
  project(terrain LANGUAGES CXX)
  find_package(headrace REQUIRED)
  set(plugin_folder lib/headrace)
endif()
find_package(fmt REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)

headrace_add_plugin(terrain DIRECTORY ${plugin_directory}
  SOURCES rasterise.cpp
  CPU_SOURCES write_geotiff.cpp write_preview.cpp
  CPU_LIBRARIES fmt::fmt PNG::PNG ZLIB::ZLIB)
headrace_install_plugin(terrain ${plugin_folder})
