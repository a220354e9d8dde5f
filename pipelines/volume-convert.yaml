#   slices ─ file
description: Write a volume in another format, with its geometry
params:
  format: {default: same, help: "nii, nii.gz, nrrd, nhdr, mha, mhd, npy, or same: the input's own, or else nii.gz"}
  file: {help: "The name of the file that is written, such as {stem}.nii.gz; else volume"}
  type: {default: float32, help: "Of the voxels written: uint8, int16, uint16, float32 and so on"}
  spacing: {help: "X,Y,Z in mm, in place of the file's"}
  shape: {help: "For a raw file: its voxels as X,Y,Z"}
  raw_type: {help: "For a raw file: uint8, int16, uint16 and so on; else float32"}
  slab: {help: "Slices in a batch; else all of a small volume, or about 32 MiB"}
stages:
  slices: {use: volume.read, with: {path: $input, spacing: $spacing, shape: $shape, raw_type: $raw_type, slab: $slab}}
  file: {use: volume.write, from: slices, with: {file: $file, format: $format, type: $type}}
