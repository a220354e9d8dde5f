# Sets HEADRACE_WITH_CUDA, and enables CUDA if there is an nvcc.

set(HEADRACE_WITH_CUDA OFF)
if(HEADRACE_CUDA)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
  if(CMAKE_CUDA_COMPILER)
    set(HEADRACE_WITH_CUDA ON)
  endif()
endif()
if(NOT HEADRACE_WITH_CUDA)
  message(STATUS "Building for the CPU alone")
  return()
endif()

if(NOT CMAKE_CUDA_ARCHITECTURES)
  # CMake's "native" fails where there is no GPU.
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE reported RESULT_VARIABLE status ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" local "${reported}")
  list(FILTER local EXCLUDE REGEX "^([1-6]\\.|7\\.[0-4])")
  if(NOT status EQUAL 0 OR NOT local)
    set(local 9.0)
  endif()
  list(REMOVE_DUPLICATES local)
  list(TRANSFORM local REPLACE "\\.(.)" "\\1-real")
  set(CMAKE_CUDA_ARCHITECTURES ${local} 75-virtual CACHE STRING "GPU architectures to build for")
endif()

# The CUDA runtime is linked statically, so that Headrace loads on a machine with no driver.
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
# Debian 12's CMake, 3.25.1, does not know that nvcc supports C++20. The next release does.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
find_package(CUDAToolkit 13 REQUIRED)
message(STATUS "Building for the CPU and for CUDA architectures ${CMAKE_CUDA_ARCHITECTURES}")
