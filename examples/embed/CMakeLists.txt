cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

if(NOT TARGET headrace::headrace)
  find_package(headrace REQUIRED)
endif()

add_executable(embed-push push.cpp)
target_link_libraries(embed-push PRIVATE headrace::headrace)

# OpenCV's CMake files come only with all of its modules.
find_path(opencv_include opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
add_executable(embed-opencv opencv.cpp)
target_include_directories(embed-opencv SYSTEM PRIVATE ${opencv_include})
target_link_libraries(embed-opencv PRIVATE headrace::headrace opencv_core opencv_imgproc)
