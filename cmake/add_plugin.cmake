# headrace_add_plugin(NAME [SOURCES file...] [CPU_SOURCES file...] [LIBRARIES target...]
#                     [CPU_LIBRARIES target...] [DIRECTORY folder] [DOMAINS name...] [BY_FOLDER])
#
# Builds SOURCES twice: with the C++ compiler into NAME.cpu.so, and with nvcc, if there is one, into
# NAME.cuda.so. CPU_SOURCES and CPU_LIBRARIES go into the first alone, so their stages run only on
# the CPU. The libraries and the manifest NAME.plugin.json go to DIRECTORY, by default the current
# build folder. The targets are NAME_cpu, NAME_cuda and, for the whole, NAME_plugin.
#
# A plugin may use all of Headrace's headers, and loads only the libraries that it calls. DOMAINS
# restricts it to the framework and some of image, points, table, video and volume.
#
# BY_FOLDER compiles the files below each of the plugin's top-level folders as one, which is much
# quicker. They then share their unnamed namespaces, and those with kernels must all lie in one
# enclosing namespace.
macro(headrace_add_plugin)
  # A language cannot be enabled within a function.
  if(NOT DEFINED HEADRACE_WITH_CUDA)
    include(${headrace_cmake_folder}/cuda.cmake)
  endif()
  headrace_declare_plugin(${ARGV})
endmacro()
set(headrace_cmake_folder ${CMAKE_CURRENT_LIST_DIR} CACHE INTERNAL "")

# Sets `group` to the first folder of a relative path, or to "top" for a file in no folder.
function(headrace_group_of source)
  set(group top PARENT_SCOPE)
  if(source MATCHES "^([^/.][^/]*)/")
    set(group ${CMAKE_MATCH_1} PARENT_SCOPE)
  endif()
endfunction()

function(headrace_add_cpu_sources target by_folder)
  target_sources(${target} PRIVATE ${ARGN})
  # Both devices must round alike. -ffp-contract=off matches nvcc's --fmad=false. When g++ 12 vectorises
  # straight-line code, it drops the rounding of two doubles that go to float and back.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-tree-slp-vectorize>)
  if(NOT by_folder)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    headrace_group_of(${source})
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# A file has one language within a CMake folder, so nvcc gets generated files that include the sources.
# nvcc takes five seconds to start on a file, so a small folder can join another's group: set
# headrace_cuda_joins to a list of FOLDER=OTHER.
function(headrace_add_cuda_sources target by_folder)
  set(groups)
  foreach(source IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER ${source} group)
    if(by_folder)
      headrace_group_of(${source})
      if(headrace_cuda_joins MATCHES "(^|;)${group}=([^;]+)")
        set(group ${CMAKE_MATCH_2})
      endif()
    endif()
    list(APPEND groups ${group})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    string(APPEND includes_of_${group} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES groups)
  foreach(group IN LISTS groups)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/${target}/${group}.cu)
    file(CONFIGURE OUTPUT ${generated} CONTENT "@includes_of_${group}@" @ONLY)
    target_sources(${target} PRIVATE ${generated})
  endforeach()
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr;--fmad=false;-Xcompiler=-ffp-contract=off;-Xcompiler=-fno-tree-slp-vectorize>")
endfunction()

function(headrace_declare_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin BY_FOLDER DIRECTORY "SOURCES;CPU_SOURCES;LIBRARIES;CPU_LIBRARIES;DOMAINS")
  if(NOT plugin_DIRECTORY)
    set(plugin_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  if(NOT plugin_DOMAINS)
    set(plugin_DOMAINS headrace)
  endif()
  list(TRANSFORM plugin_DOMAINS PREPEND headrace::)

  set(devices cpu)
  add_library(${name}_cpu MODULE)
  headrace_add_cpu_sources(${name}_cpu ${plugin_BY_FOLDER} ${plugin_SOURCES} ${plugin_CPU_SOURCES})
  target_link_libraries(${name}_cpu PRIVATE ${plugin_CPU_LIBRARIES})
  if(HEADRACE_WITH_CUDA AND plugin_SOURCES)
    list(APPEND devices cuda)
    add_library(${name}_cuda MODULE)
    headrace_add_cuda_sources(${name}_cuda ${plugin_BY_FOLDER} ${plugin_SOURCES})
  endif()

  set(libraries)
  foreach(device IN LISTS devices)
    target_link_libraries(${name}_${device} PRIVATE ${plugin_DOMAINS} ${plugin_LIBRARIES})
    if(NOT HEADRACE_SANITIZE)  # The sanitizers' functions are in the program.
      target_link_options(${name}_${device} PRIVATE LINKER:--no-undefined)
    endif()
    set_target_properties(${name}_${device} PROPERTIES
      PREFIX "" OUTPUT_NAME ${name}.${device} LIBRARY_OUTPUT_DIRECTORY ${plugin_DIRECTORY}
      CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
      INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
    list(APPEND libraries $<TARGET_FILE:${name}_${device}>)
  endforeach()

  set(manifest ${plugin_DIRECTORY}/${name}.plugin.json)
  list(TRANSFORM devices PREPEND ${name}_ OUTPUT_VARIABLE targets)
  add_custom_command(OUTPUT ${manifest} COMMAND headrace::manifest ${headrace_manifest_flags} ${name} ${manifest} ${libraries}
                     DEPENDS headrace::manifest ${targets} VERBATIM)
  add_custom_target(${name}_plugin ALL DEPENDS ${manifest})
  set_target_properties(${name}_plugin PROPERTIES HEADRACE_FILES "${manifest}" HEADRACE_TARGETS "${targets}")
endfunction()

# headrace_install_plugin(NAME FOLDER [options of install()...])
function(headrace_install_plugin name folder)
  get_target_property(files ${name}_plugin HEADRACE_FILES)
  get_target_property(targets ${name}_plugin HEADRACE_TARGETS)
  install(TARGETS ${targets} LIBRARY DESTINATION ${folder} ${ARGN})
  install(FILES ${files} DESTINATION ${folder} ${ARGN})
endfunction()
