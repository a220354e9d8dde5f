# Runs the pipeline and the conformance suite on frames of 16 x 16 pixels. The first is all at
# level 65, which is the letter A.
string(REPEAT A 256 pixels)
string(RANDOM LENGTH 256 RANDOM_SEED 1 noise)
string(REPEAT "FRAME\n${pixels}FRAME\n${noise}" 10 frames)
file(WRITE ${DEVICE}.y4m "YUV4MPEG2 W16 H16 F25:1 Cmono XCOLORRANGE=FULL\n${frames}")
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${HEADRACE} run ${CMAKE_CURRENT_LIST_DIR}/pipeline.yaml
  ${DEVICE}.y4m --plugin-path . --device ${DEVICE} --set white=70 --force)

execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${HEADRACE} conform ${CMAKE_CURRENT_LIST_DIR}/pipeline.yaml
  ${DEVICE}.y4m --plugin-path . --device ${DEVICE})
file(STRINGS results/${DEVICE}.y4m.pipeline/levels.csv rows)
list(GET rows 1 row)
if(NOT row MATCHES "^0,0,0,0,0,0,256,")
  message(FATAL_ERROR "All 256 pixels of frame 0 should be at level 5: ${row}")
endif()
