# Does for a build by pip what the scripts do for the others, except that it never runs apt-get.
# It is included before project(), so that a missing compiler is reported like any other package.

option(HEADRACE_CHECK_PACKAGES "Stop at once if Debian's packages for the build are missing" ON)

# Calls a function of scripts/set-up.sh, and stops the build if it fails.
function(headrace_set_up function)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env HEADRACE_BUILD_PYTHON=${Python_EXECUTABLE}
            bash -c "source scripts/set-up.sh && ${function}"
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} RESULT_VARIABLE status ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${errors}")
  endif()
  message(NOTICE "${errors}")
endfunction()

if(HEADRACE_CHECK_PACKAGES)
  headrace_set_up(require_wheel_packages)
endif()

if(NOT HEADRACE_LASZIP_SOURCE)
  headrace_set_up(fetch_laszip)
  # pip hides a build's warnings, so nobody would learn that LAZ was left out.
  if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/build/laszip-source/src/laszip.hpp)
    message(FATAL_ERROR "LASzip's source could not be downloaded from PyPI. If you have a copy, give pip "
                        "--config-settings=cmake.define.HEADRACE_LASZIP_SOURCE=DIR")
  endif()
endif()

if(HEADRACE_CUDA OR NOT DEFINED HEADRACE_CUDA)
  headrace_set_up(fetch_nvjpeg2000)
endif()
