#   frames ─ rgb ─ pixels ─ scores ─ file
description: Score each frame with TransNetV2, and write the scores to transnet.csv
params:
  batch: {default: 5000, help: The frames in one call; the model does not see across the end of a call}
stages:
  frames: {use: video.decode, with: {path: $input}}
  rgb: {use: image.rgb, from: frames, with: {size: [48, 27]}}
  pixels: {use: image.to_tensor, from: rgb}
  scores: {use: python.call, from: pixels, with: {file: transnet.py, function: score, batch: $batch}}
  file: {use: table.write, from: scores, with: {file: transnet.csv}}
