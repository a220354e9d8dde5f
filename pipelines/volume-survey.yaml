#   slices ┬ figures ─ files
#          ├ middle ─ picture
#          └ brightest ─ projections
description: Write a volume's figures and histogram, its middle slices and its maximum intensity
params:
  bin_width: {help: Of the histogram; else the least power of two that gives at most 256 bins}
  black: {help: The value that is drawn black; else from the pictures}
  white: {help: The value that is drawn white; else from the pictures}
  spacing: {help: "X,Y,Z in mm, in place of the file's"}
  shape: {help: "For a raw file: its voxels as X,Y,Z"}
  raw_type: {help: "For a raw file: uint8, int16, uint16 and so on; else float32"}
  slab: {help: "Slices in a batch; else all of a small volume, or about 32 MiB"}
stages:
  slices: {use: volume.read, with: {path: $input, spacing: $spacing, shape: $shape, raw_type: $raw_type, slab: $slab}}
  figures: {use: volume.statistics, from: slices, with: {bin_width: $bin_width}}
  files: {use: volume.write_statistics, from: figures}
  middle: {use: volume.slices, from: slices}
  picture: {use: volume.write_slices, from: middle, with: {black: $black, white: $white}}
  brightest: {use: volume.projections, from: slices}
  projections:
    use: volume.write_slices
    from: brightest
    with: {file: projections.png, black: $black, white: $white}
