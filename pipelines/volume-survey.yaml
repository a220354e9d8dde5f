#   slices ┬ figures ─ files
#          ├ middle ─ picture
#          └ brightest ─ projections
description: Write a volume's statistics and histogram, its middle slices and its maximum intensity projections
params:
  bin_width: {help: The width of a histogram bin; by default the smallest power of two that gives at most 256 bins}
  black: {help: The value that is drawn black; by default the pictures decide}
  white: {help: The value that is drawn white; by default the pictures decide}
  spacing: {help: "The voxel spacing in mm as X,Y,Z, which replaces the file's"}
  shape: {help: "The numbers of voxels in a raw file, as X,Y,Z"}
  raw_type: {help: "The type of a raw file's voxels: uint8, int16, uint16 and so on; by default float32"}
  salvage: {default: false, help: "Interpolate missing DICOM slices, and mark the result as damaged"}
  slab: {help: "The number of slices in a batch; by default a small volume is one batch, and a large one has slabs of about 32 MiB"}
  mask_padding: {default: true, help: Leave out the voxels that DICOM marks as padding}
stages:
  slices:
    use: volume.read
    with: {path: $input, spacing: $spacing, shape: $shape, raw_type: $raw_type, salvage: $salvage, slab: $slab, mask_padding: $mask_padding}
  figures: {use: volume.statistics, from: slices, with: {bin_width: $bin_width}}
  files: {use: volume.write_statistics, from: figures}
  middle: {use: volume.slices, from: slices}
  picture: {use: volume.write_slices, from: middle, with: {black: $black, white: $white}}
  brightest: {use: volume.projections, from: slices}
  projections:
    use: volume.write_slices
    from: brightest
    with: {file: projections.png, black: $black, white: $white}
