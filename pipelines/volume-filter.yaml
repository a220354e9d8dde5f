#   slices ─ filtered ┬ file
#                     └ middle ─ picture
description: Smooth or sharpen a volume, or take its median
params:
  filter: {default: gaussian, help: "gaussian, median or sharpen"}
  sigma: {help: "Of the Gaussian, in voxels; else 1"}
  sigma_mm: {help: The same in millimetres}
  amount: {help: "For sharpen: a voxel v becomes v + amount (v - Gaussian); else 1"}
  format: {default: same, help: "nii, nii.gz, nrrd, nhdr, mha, mhd, npy, or same: the input's own, or else nii.gz"}
  file: {help: "The name of the file that is written, such as {stem}.nii.gz; else volume"}
  type: {default: float32, help: "Of the voxels written: uint8, int16, uint16, float32 and so on"}
  spacing: {help: "X,Y,Z in mm, in place of the file's"}
  shape: {help: "For a raw file: its voxels as X,Y,Z"}
  raw_type: {help: "For a raw file: uint8, int16, uint16 and so on; else float32"}
  slab: {help: "Slices in a batch; else all of a small volume, or about 32 MiB"}
stages:
  slices: {use: volume.read, with: {path: $input, spacing: $spacing, shape: $shape, raw_type: $raw_type, slab: $slab}}
  filtered:
    use: volume.filter
    from: slices
    with: {filter: $filter, sigma: $sigma, sigma_mm: $sigma_mm, amount: $amount}
  file: {use: volume.write, from: filtered, with: {file: $file, format: $format, type: $type}}
  middle: {use: volume.slices, from: filtered, device: cpu} # The voxels come to the host anyway.
  picture: {use: volume.write_slices, from: middle}
