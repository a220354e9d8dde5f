# Adds the libraries that a wheel carries, and their licences. It is included after every other
# install(), since it changes the files that those have installed.

set(licence_folder share/doc/headrace/licences)

# Installs the first file that matches one of the patterns, if there is one, as the licence of NAME.
function(headrace_install_licence name)
  file(GLOB found ${ARGN})
  if(found)
    list(GET found 0 file)
    install(FILES ${file} DESTINATION ${licence_folder} RENAME ${name})
  endif()
endfunction()

headrace_install_licence(laszip ${HEADRACE_LASZIP_SOURCE}/COPYING.txt)
headrace_install_licence(nanobind ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
if(HEADRACE_WITH_CUDA)
  # The toolkit may have come from NVIDIA's installer, from Debian packages or from wheels.
  headrace_install_licence(cuda ${CUDAToolkit_BIN_DIR}/../EULA.txt /usr/share/doc/cuda-cudart-13-*/copyright
                           ${CUDAToolkit_BIN_DIR}/../*/nvidia_cuda_runtime-*/licenses/License.txt)
  headrace_install_licence(nvjpeg2000 ${PROJECT_SOURCE_DIR}/build/nvjpeg2000/*.dist-info/licenses/LICENSE.txt)
endif()

install(CODE "
  execute_process(COMMAND [[${Python_EXECUTABLE}]] [[${CMAKE_CURRENT_LIST_DIR}/carry_libraries.py]]
                          \"\${CMAKE_INSTALL_PREFIX}\" ${licence_folder} COMMAND_ERROR_IS_FATAL ANY)")
