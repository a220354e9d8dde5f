#   frames ┬ gray ─ cells ─ measures ┬ table
#          └ times ──────────────────┴ faults ─ list
description: Find the black, frozen and flickering stretches of a film
params:
  shortest_black: {default: 0.5, help: "The shortest black stretch to report, in seconds"}
  shortest_frozen: {default: 1, help: "The shortest freeze to report, in seconds"}
  shortest_flicker: {default: 0.5, help: "The shortest flicker to report, in seconds"}
  black_level: {default: 38, help: "The highest median level of a black frame, from 0 to 255"}
  contrast: {default: 10, help: A frame is not black if parts of it lie this many levels above its median}
  grain: {default: 0.05, help: "The mean difference, in levels, that a repeated frame's pixels may have"}
  flicker_depth: {default: 4, help: "The least swing in brightness, in levels, that counts as flicker"}
  statistics: {default: false, help: Write each frame's measures to statistics.csv}
  frame_rate: {help: "The rate of numbered frames; by default the one in their header, or else 24"}
  batch: {default: 0, help: The number of frames in a batch; 0 chooses it to suit the device and the picture}
stages:
  frames: {use: video.decode, with: {path: $input, frame_rate: $frame_rate, batch: $batch}}
  times: {use: video.frame_times, from: frames.stamps}
  gray: {use: video.gray, from: frames}
  cells: {use: film_check.cells, from: gray}
  measures: {use: film_check.measure, from: cells, with: {contrast: $contrast}}
  table: {use: table.write, from: measures, with: {file: statistics.csv}, when: $statistics}
  faults:
    use: film_check.judge
    from: {measures: measures, times: times}
    with:
      shortest_black: $shortest_black
      shortest_frozen: $shortest_frozen
      shortest_flicker: $shortest_flicker
      black_level: $black_level
      grain: $grain
      flicker_depth: $flicker_depth
  list: {use: film_check.write, from: {faults: faults, times: times}}
