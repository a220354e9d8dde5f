#   frames ─ gray ─ histogram ─ threshold ─ table
description: Write every frame's Otsu threshold to otsu.csv
params:
  file: {default: otsu.csv, help: Name of the table}
stages:
  frames: {use: video.decode, with: {path: $input}}
  gray: {use: video.gray, from: frames}
  histogram: {use: video.frame_histogram, from: gray}
  threshold: {use: video.otsu, from: histogram}
  table: {use: table.write, from: threshold, with: {file: $file}}
