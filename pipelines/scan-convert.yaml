#   points ─ file
description: Convert a point cloud of any size to another format, keeping all that the format can hold
params:
  format: {default: same, help: "las, laz, ply, pcd, csv or a plugin's format; same follows the extension of file, or the input, or else is las"}
  file: {help: "The name of the file that is written, such as {stem}.laz; by default cloud"}
  salvage: {default: false, help: Read what a file that is cut short still holds}
stages:
  points: {use: points.read, with: {path: $input, salvage: $salvage}}
  file: {use: points.write, from: points, with: {file: $file, format: $format}}
