# headrace_add_plugin(NAME [SOURCES file...] [CPU_SOURCES file...] [LIBRARIES target...]
#                     [CPU_LIBRARIES target...] [DIRECTORY folder] [TOGETHER count])
#
# Builds SOURCES twice: with the C++ compiler into NAME.cpu.so, and with nvcc, if there is one, into
# NAME.cuda.so. CPU_SOURCES and CPU_LIBRARIES go into the first alone, so their stages run only on
# the CPU. The libraries and the manifest NAME.plugin.json go to DIRECTORY, by default the current
# build folder. The targets are NAME_cpu, NAME_cuda and, for the whole, NAME_plugin.
#
# nvcc takes seconds to start on a file, so TOGETHER has it compile that many as one. They then share
# their unnamed namespaces, and those with kernels must all lie in one enclosing namespace.
macro(headrace_add_plugin)
  # A language cannot be enabled within a function.
  if(NOT DEFINED HEADRACE_WITH_CUDA)
    include(${headrace_cmake_folder}/cuda.cmake)
  endif()
  headrace_declare_plugin(${ARGV})
endmacro()
set(headrace_cmake_folder ${CMAKE_CURRENT_LIST_DIR} CACHE INTERNAL "")

function(headrace_declare_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin "" "DIRECTORY;TOGETHER" "SOURCES;CPU_SOURCES;LIBRARIES;CPU_LIBRARIES")
  if(NOT plugin_DIRECTORY)
    set(plugin_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()

  set(devices cpu)
  add_library(${name}_cpu MODULE ${plugin_SOURCES} ${plugin_CPU_SOURCES})
  target_link_libraries(${name}_cpu PRIVATE ${plugin_CPU_LIBRARIES})

  if(HEADRACE_WITH_CUDA AND plugin_SOURCES)
    list(APPEND devices cuda)
    add_library(${name}_cuda MODULE)
    if(NOT plugin_TOGETHER)
      set(plugin_TOGETHER 1)
    endif()
    list(LENGTH plugin_SOURCES count)
    math(EXPR last "${count} - 1")
    foreach(first RANGE 0 ${last} ${plugin_TOGETHER})
      # A file has one language within a folder, so nvcc gets a stand-in that includes it.
      list(SUBLIST plugin_SOURCES ${first} ${plugin_TOGETHER} sources)
      set(includes "")
      foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        string(APPEND includes "#include \"${source}\"\n")
      endforeach()
      set(stand_in ${CMAKE_CURRENT_BINARY_DIR}/${name}_cuda/from_${first}.cu)
      file(CONFIGURE OUTPUT ${stand_in} CONTENT "@includes@" @ONLY)
      target_sources(${name}_cuda PRIVATE ${stand_in})
    endforeach()
    target_compile_options(${name}_cuda PRIVATE --extended-lambda --expt-relaxed-constexpr --fmad=false)
  endif()
  # With --fmad=false above: fused multiply-add would round differently on each device.
  target_compile_options(${name}_cpu PRIVATE -ffp-contract=off)

  set(libraries)
  foreach(device IN LISTS devices)
    target_link_libraries(${name}_${device} PRIVATE headrace::headrace ${plugin_LIBRARIES})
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
  add_custom_command(OUTPUT ${manifest} COMMAND headrace::manifest ${name} ${manifest} ${libraries}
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
