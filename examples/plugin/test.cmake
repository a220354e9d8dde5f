# Runs the pipeline on one frame of 16 x 16 pixels at level 65, which is the letter A.
string(REPEAT A 256 pixels)
file(WRITE ${DEVICE}.y4m "YUV4MPEG2 W16 H16 F25:1 Cmono XCOLORRANGE=FULL\nFRAME\n${pixels}")
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${HEADRACE} run ${CMAKE_CURRENT_LIST_DIR}/pipeline.yaml
  ${DEVICE}.y4m --plugin-path . --device ${DEVICE} --set white=70 --force)

file(STRINGS results/${DEVICE}.y4m.pipeline/levels.csv rows)
list(GET rows 1 row)
if(NOT row MATCHES "^0,0,0,0,0,0,256,")
  message(FATAL_ERROR "All 256 pixels of frame 0 should be at level 5: ${row}")
endif()
