#   frames ┬ gray ─ small ─ sketches ─ changes ┬ transitions ┬ table
#          ├ tints ────────────────────────────┤             │
#          └ times ────────────────────────────┴─────────────┴ shots ─ list
description: Find the shots in a film, with the cuts, fades, dissolves and wipes between them
params:
  sensitivity: {default: 0.5, help: "From 0.05 to 0.95; higher finds more transitions, true and false"}
  shortest: {help: "Shorter shots are joined to a neighbour: seconds (0.6) or frames (15f)"}
  start: {help: "Leave out the frames before this: seconds, H:MM:SS or frames (250f)"}
  end: {help: Leave out the frames from this on}
  crop: {help: "Look only at this part of the picture: X,Y,WIDTH,HEIGHT"}
  statistics: {default: false, help: Write each frame's scores to statistics.csv}
  frame_rate: {help: "Of numbered frames; by default their header's, or else 24"}
  timecode: {help: "Of the first frame, in place of the file's"}
  cut_list: {default: false, help: Start shots.csv with PySceneDetect's row of cut times}
  batch: {default: 0, help: Frames in a batch; 0 suits the device and the picture}
stages:
  frames:
    use: video.decode
    with: {path: $input, frame_rate: $frame_rate, timecode: $timecode, start: $start, end: $end, batch: $batch}
  times: {use: video.frame_times, from: frames.stamps}
  gray: {use: video.gray, from: frames}
  small: {use: video.shrink, from: gray, with: {crop: $crop}}
  sketches: {use: video.sketch, from: small}
  changes: {use: video.changes, from: sketches}
  tints: {use: video.tint, from: frames}
  transitions:
    use: video.transitions
    from: {changes: changes, tints: tints, times: times}
    with: {sensitivity: $sensitivity}
  table: {use: table.write, from: transitions.scores, with: {file: statistics.csv}, when: $statistics}
  shots:
    use: video.shots
    from: {transitions: transitions, times: times}
    with: {shortest: $shortest, start: $start, end: $end}
  list: {use: video.write_shots, from: shots, with: {cut_list: $cut_list}}
