# Classifies a made-up scan into an XYZC file, reads that back, and runs the conformance suite. The
# scan has one isolated point, a floor of 10 x 10 points and a wall of as many.
function(headrace)
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${HEADRACE} ${ARGN} --plugin-path . --device ${DEVICE})
endfunction()

set(scan "25 25 25\n")
set(expected "x,y,z,classification\n25,25,25,7\n")
foreach(a RANGE 9)
  foreach(b RANGE 9)
    string(APPEND scan "${a} ${b} 0\n50 ${a} ${b}\n")
    string(APPEND expected "${a},${b},0,2\n50,${a},${b},6\n")
  endforeach()
endforeach()
file(WRITE ${DEVICE}.xyz "${scan}")

set(pipeline ${CMAKE_CURRENT_LIST_DIR}/pipeline.yaml)
headrace(run ${pipeline} ${DEVICE}.xyz --set radius=3 --force)
file(COPY_FILE results/${DEVICE}.xyz.pipeline/${DEVICE}.xyzc ${DEVICE}.xyzc)
headrace(run scan-convert ${DEVICE}.xyzc --set format=csv --force)
file(READ results/${DEVICE}.xyzc.scan-convert/cloud.csv found)
if(NOT found STREQUAL expected)
  message(FATAL_ERROR "The floor should have class 2, the wall 6 and the isolated point 7:\n${found}")
endif()

headrace(conform ${pipeline} ${DEVICE}.xyz --set radius=3)
