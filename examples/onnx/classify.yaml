#   frames ─ some ─ sdr ─ upright ─ rgb ─ pixels ─ classes ─ file
description: Classify frames with an ONNX model, and write their classes to classes.csv
params:
  model: {default: model.onnx, help: "The classifier, which takes (frames, 3, size, size) floats of RGB and gives logits"}
  every: {default: 1, help: "Classify one frame in each period of this length: seconds, or frames (25f)"}
  size: {default: 224, help: The width and the height of the model's pictures}
  mean: {default: [0.485, 0.456, 0.406], help: The mean of each channel in the model's training}
  deviation: {default: [0.229, 0.224, 0.225], help: The deviation of each channel in the model's training}
  batch: {default: 32, help: The frames in one call; a model that takes only one picture needs 1}
stages:
  frames: {use: video.decode, with: {path: $input}}
  some: {use: video.sample, from: frames, with: {every: $every}}
  sdr: {use: image.tone_map, from: some}
  upright: {use: image.upright, from: sdr}
  rgb: {use: image.rgb, from: upright, with: {size: $size}}
  pixels: {use: image.to_tensor, from: rgb, with: {layout: chw, type: float32, mean: $mean, deviation: $deviation}}
  classes: {use: python.call, from: pixels, with: {file: classify.py, function: classify, data: $model, batch: $batch}}
  file: {use: table.write, from: classes, with: {file: classes.csv, times: true}}
