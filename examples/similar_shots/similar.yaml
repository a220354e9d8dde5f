# The shots are known only at the film's end, so a second decoder fetches their middle frames.
#
#   film ─ spans ─ listed ─ marked ─ middles ┐
#                                     again ─┴ chosen ─ sdr ─ upright ─ rgb ┬ pixels ─ vectors ─ file
#                                                                           └ pictures
description: Embed each shot's middle frame with a PyTorch model, and list the most similar shots
params:
  weights: {help: "A folder with a timm model's config.json and weights, in place of a model from the hub"}
stages:
  film: {use: shots}
  spans: {use: table.aggregate, from: {table: film.times, shots: film}}
  listed: {use: python.call, from: spans, with: {file: middles.py, function: list_middles, per_row: false}}
  marked:
    use: python.call
    from: film.times
    with: {file: middles.py, function: mark_middles, arguments: {from: listed}, batch: 4096}
  middles: {use: table.select, from: marked, with: {where: middle}}
  again: {use: video.decode, with: {path: $input}}
  chosen: {use: stream.match, from: {rows: again, among: middles}}
  sdr: {use: image.tone_map, from: chosen}
  upright: {use: image.upright, from: sdr}
  rgb: {use: image.rgb, from: upright, with: {size: 224}}
  pictures: {use: image.write, from: rgb, with: {folder: middles, format: jpg}}
  pixels: {use: image.to_tensor, from: rgb, with: {layout: chw, type: float32}}
  vectors:
    use: python.call
    from: pixels
    with:
      file: embed.py
      function: embed
      batch: 32
      arguments: [model=timm/vit_small_patch14_dinov2.lvd142m]
      data: $weights
  file: {use: table.write, from: vectors, with: {file: embeddings.csv, times: true}}
collect:
  all: {use: table.concatenate, with: {file: embeddings.csv}}
  nearest:  # The batch is larger than any collection, so one call gets all shots.
    use: python.call
    from: all
    with: {file: nearest.py, function: nearest, batch: 1000000000, per_row: false, arguments: [count=3]}
  list: {use: table.write, from: nearest, with: {file: similar.csv}}
