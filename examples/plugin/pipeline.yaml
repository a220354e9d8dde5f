#   frames ─ gray ─ inverted ─ levels ─ table
description: Invert a video's frames, and count their grey levels
params:
  white: {default: 255, help: Level that black becomes}
stages:
  frames: {use: video.decode, with: {path: $input}}
  gray: {use: video.gray, from: frames}
  inverted: {use: negative.invert, from: gray, with: {white: $white}}
  levels: {use: video.frame_histogram, from: inverted}
  table: {use: table.write, from: levels, with: {file: levels.csv}}
