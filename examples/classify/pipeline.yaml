#   points ─ cloud ─ classes ─ file
description: Classify a scan's points as ground, wall or noise
params:
  k: {default: 8, help: How many neighbours a point is judged by}
  radius: {default: 1, help: A point with fewer than k others within this distance is noise}
  format: {default: same, help: "The output format, such as xyzc or laz; same takes it from file"}
  file: {default: "{stem}.xyzc", help: The name of the file that is written}
stages:
  points: {use: points.read, with: {path: $input}}
  cloud: {use: points.load, from: points}
  classes: {use: classify.by_neighbours, from: cloud, with: {k: $k, radius: $radius}}
  file: {use: points.write, from: classes, with: {file: $file, format: $format}}
