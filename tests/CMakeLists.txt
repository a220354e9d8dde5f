find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(libav REQUIRED IMPORTED_TARGET libavcodec libavformat libavutil)
# OpenCV's CMake files come only with all of its modules.
find_path(opencv_include opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)

add_library(headrace_rig STATIC support/clips.cpp support/coded_film.cpp support/rig.cpp)
target_include_directories(headrace_rig PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/stages)
target_link_libraries(headrace_rig PUBLIC headrace::headrace headrace_internals Threads::Threads
  PRIVATE headrace_jpeg2000_parser PkgConfig::libav)

headrace_add_plugin(negative SOURCES ../examples/plugin/invert.cpp DIRECTORY ${PROJECT_BINARY_DIR}/lib/headrace-tests)
headrace_install_plugin(negative lib/headrace-tests COMPONENT tests EXCLUDE_FROM_ALL)

headrace_add_plugin(classify SOURCES ../examples/classify/by_neighbours.cpp
  CPU_SOURCES ../examples/classify/xyzc_format.cpp DIRECTORY ${PROJECT_BINARY_DIR}/lib/headrace-examples)
headrace_install_plugin(classify lib/headrace-examples COMPONENT tests EXCLUDE_FROM_ALL)

function(add_example name)
  headrace_add_plugin(${name} ${ARGN} DIRECTORY ${PROJECT_BINARY_DIR}/lib/headrace-examples)
  headrace_install_plugin(${name} lib/headrace-examples COMPONENT tests EXCLUDE_FROM_ALL)
endfunction()
add_example(exposure SOURCES ../examples/exposure/measure.cpp)
add_example(raw CPU_SOURCES ../examples/raw/delay.cpp ../examples/raw/read.cpp)
add_example(scanner SOURCES ../examples/scanner/range.cpp)
add_example(separation SOURCES ../examples/separation/channel.cpp)
add_example(sharpness CPU_SOURCES ../examples/sharpness/laplacian.cpp CPU_LIBRARIES headrace::opencv)

headrace_add_plugin(faults BY_FOLDER SOURCES support/black_decoder.cpp support/team_sums.cpp support/trip.cpp
  CPU_SOURCES support/vox_format.cpp support/work_item_report.cpp
  DIRECTORY ${PROJECT_BINARY_DIR}/lib/headrace-faults)
headrace_install_plugin(faults lib/headrace-faults COMPONENT tests EXCLUDE_FROM_ALL)

add_executable(headrace-tests
  conformance/conformance_test.cpp device/algorithms_test.cpp device/host_limits_test.cpp
  device/team_test.cpp embed/embed_test.cpp pipeline/composition_test.cpp pipeline/nesting_test.cpp pipeline/types_test.cpp runtime/queue_test.cpp
  pipeline/plan_test.cpp points/laz_test.cpp points/neighbours_test.cpp points/octree_test.cpp points/tables_test.cpp points/views_test.cpp
  runtime/gpu_benefit_test.cpp runtime/keys_test.cpp runtime/life_cycle_test.cpp runtime/order_test.cpp runtime/transfer_test.cpp support/main.cpp
  image/annotation_test.cpp
  image/colour_test.cpp image/geometry_test.cpp image/numbers_test.cpp image/tags_test.cpp
  video/analysis_test.cpp video/backends_test.cpp video/changes_test.cpp video/decode_test.cpp
  video/encoding.cpp video/shots_test.cpp
  runtime/work_item_test.cpp volume/stages_test.cpp volume/typed_stages_test.cpp)
# Tests are not what is timed, and compile much faster unoptimised.
target_compile_options(headrace-tests PRIVATE -O0)
target_precompile_headers(headrace-tests PRIVATE ${headrace_precompiled} <rapidcheck.h>)

target_include_directories(headrace-tests PRIVATE ${PROJECT_SOURCE_DIR}/stages)
target_include_directories(headrace-tests SYSTEM PRIVATE ${opencv_include})
target_link_libraries(headrace-tests PRIVATE
  headrace_laz headrace_rig doctest::doctest rapidcheck opencv_core opencv_imgproc PkgConfig::libav)

set(opencv_tests opencv/filters_test.cpp opencv/views_test.cpp)
target_sources(headrace-tests PRIVATE ${opencv_tests})
set_source_files_properties(${opencv_tests} PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/plugins/opencv/include)

add_library(headrace_rounding_test OBJECT)
headrace_add_cpu_sources(headrace_rounding_test OFF device/rounding_test.cpp)
target_link_libraries(headrace_rounding_test PRIVATE doctest::doctest)
target_compile_features(headrace_rounding_test PRIVATE cxx_std_20)
target_link_libraries(headrace-tests PRIVATE headrace_rounding_test)

add_subdirectory(../examples/embed embed-examples)
add_subdirectory(fuzz)

add_executable(headrace-benchmarks benchmarks/in_process.cpp)
target_link_libraries(headrace-benchmarks PRIVATE headrace_rig)

include_directories(${PROJECT_SOURCE_DIR}/stages)
find_path(nanoflann_include nanoflann.hpp REQUIRED)
headrace_add_plugin(peer SOURCES benchmarks/sort_peer.cpp CPU_SOURCES benchmarks/nanoflann_peer.cpp
  DIRECTORY ${PROJECT_BINARY_DIR}/lib/headrace-benchmarks)
target_include_directories(peer_cpu SYSTEM PRIVATE ${nanoflann_include})
headrace_install_plugin(peer lib/headrace-benchmarks COMPONENT tests EXCLUDE_FROM_ALL)

# For a machine with a GPU and no compiler: cmake --install build/release --component tests
install(TARGETS headrace-tests headrace-benchmarks embed-push embed-opencv
  RUNTIME DESTINATION bin COMPONENT tests EXCLUDE_FROM_ALL)

# Each suite is a test for each device. Where there is no GPU, its tests are listed as skipped.
function(add_suite name devices)
  foreach(device IN LISTS devices)
    add_test(NAME ${name}.${device} COMMAND ${ARGN})
    set_tests_properties(${name}.${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
      ENVIRONMENT "HEADRACE_TEST_DEVICE=${device};HEADRACE=$<TARGET_FILE:headrace>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli")
  endforeach()
endfunction()

add_suite(pipeline cpu headrace-tests --test-suite=pipeline)
add_suite(opencv_filters cpu headrace-tests --test-suite=opencv)
foreach(suite backends conformance decode device embed image laz points runtime video volume)
  add_suite(${suite} "cpu;cuda" headrace-tests --test-suite=${suite})
endforeach()

function(add_cli_suites devices)
  foreach(path IN LISTS ARGN)
    cmake_path(GET path FILENAME suite)
    add_suite(${suite} "${devices}" ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/${path}_test.py)
  endforeach()
endfunction()

add_cli_suites(cpu collect commands context docs findings freshness kernels laz_peers limits released results schema scoreboard
  slurm status volume_conversion volume_formats volume_inputs volume_peers film/catalogue film/edit_lists film/report
  film/shot_network)
add_cli_suites("cpu;cuda" cleaning collections extending neighbours scans terrain volumes
  film/archive film/cookbook film/corpus film/correction film/detector film/exports film/film_check film/film_check_corpus
  film/film_check_tape film/films film/fixity film/frames film/ingest film/masters film/proxy film/sequences film/sound_check
  film/split film/tables film/tape film/timecode)
add_cli_suites(cpu dicom dicom_series)
add_cli_suites("cpu;cuda" volume_labels volume_resample)
file(GLOB scan_suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cli cli/scan/*_test.py)
list(TRANSFORM scan_suites REPLACE _test.py "")
add_cli_suites("cpu;cuda" opencv ${scan_suites})

if(HEADRACE_PYTHON)
  file(GLOB python_suites CONFIGURE_DEPENDS cli/python/*_test.py)
  foreach(file IN LISTS python_suites)
    cmake_path(GET file STEM suite)
    string(REPLACE _test "" suite python_${suite})
    add_suite(${suite} "cpu;cuda" ${Python_EXECUTABLE} -B ${file})
    set_tests_properties(${suite}.cpu ${suite}.cuda PROPERTIES
      ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${PROJECT_BINARY_DIR}/python)
  endforeach()
endif()
