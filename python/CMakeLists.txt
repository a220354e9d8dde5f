# This library turns arrays into batches and runs functions as stages. It needs no Python, so every
# build has the stage python.call, and can check the pipelines that use it.
add_library(headrace_python SHARED)
headrace_add_cpu_sources(headrace_python ${HEADRACE_UNITY} stages/call.cpp stages/deferred_release.cpp
  stages/foreign_array.cpp stages/inlet.cpp stages/outlet.cpp stages/pack.cpp stages/tables.cpp)
if(HEADRACE_WITH_CUDA)
  headrace_add_cuda_sources(headrace_python ON stages/pack.cpp)
endif()
set_target_properties(headrace_python PROPERTIES INSTALL_RPATH "$ORIGIN"
  CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_definitions(headrace_python PRIVATE HEADRACE_WITH_CUDA=$<BOOL:${HEADRACE_WITH_CUDA}>)
target_include_directories(headrace_python PUBLIC .)
target_link_libraries(headrace_python PUBLIC headrace_internals headrace::points headrace::volume)
headrace_use_pch(headrace_python)
install(TARGETS headrace_python LIBRARY DESTINATION lib)

headrace_add_shipped_plugin(python DOMAINS framework CPU_SOURCES plugin.cpp LIBRARIES headrace_python)

if(NOT HEADRACE_PYTHON)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(headrace_module NB_DOMAIN headrace NB_SUPPRESS_WARNINGS)
target_compile_options(nanobind-static PRIVATE -w)
# Leaving nanobind out of compile_commands.json keeps clang-tidy away from it.
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
headrace_add_cpu_sources(headrace_module ${HEADRACE_UNITY} module/array.cpp module/commands.cpp module/errors.cpp
  module/functions.cpp module/importing.cpp module/module.cpp module/pipeline.cpp module/rows.cpp module/run.cpp
  module/search.cpp)
target_link_libraries(headrace_module PRIVATE headrace_python headrace_commands)
# Only a header is used, so that importing the package does not load FFmpeg.
target_include_directories(headrace_module PRIVATE $<TARGET_PROPERTY:headrace_video,INTERFACE_INCLUDE_DIRECTORIES>)

# In a wheel, the package's folder is the install prefix. A build tree has the package in its python/.
set(package ${CMAKE_CURRENT_BINARY_DIR}/headrace)
set_target_properties(headrace_module PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH "$ORIGIN/lib")
file(GLOB sources CONFIGURE_DEPENDS headrace/*.py headrace/*.pyi headrace/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
if(SKBUILD)
  install(TARGETS headrace_module LIBRARY DESTINATION .)
endif()
