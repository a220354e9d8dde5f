#   slices ┬ product ┬ file
#   other ─┘         └ middle ─ picture
description: Multiply a volume by another, such as a mask, voxel by voxel
params:
  with: {help: "The other volume; {dir} and {stem} stand for the input's folder and its name without the extension"}
  format: {default: same, help: "The format to write: nii, nii.gz, nrrd, nhdr, mha, mhd or npy; same takes that of file's extension, or the input's own, or else nii.gz"}
  file: {help: "The name of the file that is written, such as {stem}.nii.gz; by default volume, with the format's extension"}
  type: {default: same, help: "The type of the written voxels: uint8, int16, uint16, float32 and so on; same keeps every value"}
  spacing: {help: "The voxel spacing in mm as X,Y,Z, which replaces the file's"}
  shape: {help: "The numbers of voxels in a raw file, as X,Y,Z"}
  raw_type: {help: "The type of a raw file's voxels: uint8, int16, uint16 and so on; by default float32"}
  salvage: {default: false, help: "Interpolate missing DICOM slices, and mark the result as damaged"}
  slab: {help: "The number of slices in a batch; by default a small volume is one batch, and a large one has slabs of about 32 MiB"}
  pitched: {default: false, help: Start each row at a multiple of 32 voxels}
stages:
  slices:
    use: volume.read
    with: {path: $input, pitched: $pitched, spacing: $spacing, shape: $shape, raw_type: $raw_type, salvage: $salvage, slab: $slab}
  other:
    use: volume.read
    with: {path: $with, like: $input, pitched: $pitched, spacing: $spacing, shape: $shape, raw_type: $raw_type, salvage: $salvage, slab: $slab}
  product: {use: volume.multiply, from: {slices: slices, other: other}}
  file: {use: volume.write, from: product, with: {file: $file, format: $format, type: $type}}
  middle: {use: volume.slices, from: product, device: cpu} # The voxels come to the host anyway.
  picture: {use: volume.write_slices, from: middle}
