cmake_minimum_required(VERSION 3.25)
if(NOT TARGET headrace::headrace)  # It is built alone, against an installation.
  set(CMAKE_BUILD_TYPE Release CACHE STRING "")
  project(terrain LANGUAGES CXX)
  find_package(headrace REQUIRED)
endif()
find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)

include_directories(include)
set(parts DOMAINS image points SOURCES rasterise.cpp CPU_SOURCES write_geotiff.cpp write_preview.cpp
  CPU_LIBRARIES fmt::fmt ZLIB::ZLIB)
if(COMMAND headrace_add_shipped_plugin)
  headrace_add_shipped_plugin(terrain ${parts})
else()
  headrace_add_plugin(terrain BY_FOLDER ${parts})
  headrace_install_plugin(terrain lib/headrace)
endif()
install(DIRECTORY include/headrace DESTINATION include)
