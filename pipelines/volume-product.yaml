#   slices ┬ product ┬ file
#   other ─┘         └ middle ─ picture
description: Multiply a volume by another, such as a mask, voxel by voxel
params:
  with: {help: "The other volume; {dir} and {stem} stand for the input's"}
  format: {default: same, help: "nii, nii.gz, nrrd, nhdr, mha, mhd, npy, or same: the input's own, or else nii.gz"}
  file: {help: "The name of the file that is written, such as {stem}.nii.gz; else volume"}
  type: {default: float32, help: "Of the voxels written: uint8, int16, uint16, float32 and so on"}
  spacing: {help: "X,Y,Z in mm, in place of the file's"}
  shape: {help: "For a raw file: its voxels as X,Y,Z"}
  raw_type: {help: "For a raw file: uint8, int16, uint16 and so on; else float32"}
  slab: {help: "Slices in a batch; else all of a small volume, or about 32 MiB"}
  pitched: {default: false, help: Start each row at a multiple of 128 bytes}
stages:
  slices:
    use: volume.read
    with: {path: $input, like: $with, pitched: $pitched, spacing: $spacing, shape: $shape, raw_type: $raw_type, slab: $slab}
  other:
    use: volume.read
    with: {path: $with, pitched: $pitched, spacing: $spacing, shape: $shape, raw_type: $raw_type, slab: $slab}
  product: {use: volume.multiply, from: {slices: slices, other: other}}
  file: {use: volume.write, from: product, with: {file: $file, format: $format, type: $type}}
  middle: {use: volume.slices, from: product, device: cpu} # The voxels come to the host anyway.
  picture: {use: volume.write_slices, from: middle}
