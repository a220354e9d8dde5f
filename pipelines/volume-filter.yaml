#   slices ─ filtered ┬ file
#                     └ middle ─ picture
description: Smooth or sharpen a volume, or take its median
params:
  filter: {default: gaussian, help: "The filter to apply: gaussian, median or sharpen"}
  sigma: {help: "The Gaussian's sigma in voxels; by default 1"}
  sigma_mm: {help: The Gaussian's sigma in millimetres}
  amount: {help: "With sharpen, a voxel v becomes v + amount (v - Gaussian); by default 1"}
  format: {default: same, help: "The format to write: nii, nii.gz, nrrd, nhdr, mha, mhd or npy; same takes that of file's extension, or the input's own, or else nii.gz"}
  file: {help: "The name of the file that is written, such as {stem}.nii.gz; by default volume, with the format's extension"}
  type: {default: float32, help: "The type of the written voxels: uint8, int16, uint16, float32 and so on"}
  spacing: {help: "The voxel spacing in mm as X,Y,Z, which replaces the file's"}
  shape: {help: "The numbers of voxels in a raw file, as X,Y,Z"}
  raw_type: {help: "The type of a raw file's voxels: uint8, int16, uint16 and so on; by default float32"}
  salvage: {default: false, help: "Interpolate missing DICOM slices, and mark the result as damaged"}
  slab: {help: "The number of slices in a batch; by default a small volume is one batch, and a large one has slabs of about 32 MiB"}
stages:
  slices: {use: volume.read, with: {path: $input, spacing: $spacing, shape: $shape, raw_type: $raw_type, salvage: $salvage, slab: $slab}}
  filtered:
    use: volume.filter
    from: slices
    with: {filter: $filter, sigma: $sigma, sigma_mm: $sigma_mm, amount: $amount}
  file: {use: volume.write, from: filtered, with: {file: $file, format: $format, type: $type}}
  middle: {use: volume.slices, from: filtered, device: cpu} # The voxels come to the host anyway.
  picture: {use: volume.write_slices, from: middle}
