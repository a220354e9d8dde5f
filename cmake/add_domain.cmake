# headrace_add_domain(NAME [SOURCES file...] [CPU_SOURCES file...] [USES domain...] [LIBRARIES target...])
#
# Builds and installs a domain's library, headrace::NAME, with the headers in the current folder's
# include/. SOURCES are compiled for both devices, so their functions must lie in the inline
# namespace HEADRACE_PASS. USES names the domains whose headers these headers include.
function(headrace_add_domain name)
  cmake_parse_arguments(PARSE_ARGV 1 domain "" "" "SOURCES;CPU_SOURCES;USES;LIBRARIES")
  set(target headrace_${name})
  add_library(${target} SHARED)
  add_library(headrace::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} INSTALL_RPATH "$ORIGIN"
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  headrace_add_cpu_sources(${target} ${HEADRACE_UNITY} ${domain_SOURCES} ${domain_CPU_SOURCES})
  if(HEADRACE_WITH_CUDA AND domain_SOURCES)
    headrace_add_cuda_sources(${target} ${HEADRACE_UNITY} ${domain_SOURCES})
  endif()
  list(TRANSFORM domain_USES PREPEND headrace::)
  target_link_libraries(${target} PUBLIC headrace::framework ${domain_USES} PRIVATE ${domain_LIBRARIES})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  headrace_use_pch(${target})
  install(TARGETS ${target} EXPORT headrace-targets LIBRARY DESTINATION lib)
  install(DIRECTORY include/headrace DESTINATION include)
endfunction()

# Builds and installs a plugin that comes with Headrace. The arguments are those of headrace_add_plugin.
function(headrace_add_shipped_plugin name)
  set(headrace_manifest_flags --shipped)
  headrace_declare_plugin(${name} DIRECTORY ${plugin_directory} ${headrace_by_folder} ${ARGN})
  headrace_use_pch(${name}_cpu)
  headrace_install_plugin(${name} ${plugin_folder})
endfunction()
