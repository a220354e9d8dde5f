#   slices ┬ smooth ─ mask ┬ labels ┬ file
#          └───────────────┘        └ table
description: Label the connected parts of a volume that lie within a range of values, and measure them
params:
  above: {help: A labelled voxel is greater than this}
  below: {help: A labelled voxel is less than this}
  sigma: {default: 0, help: "The sigma in voxels of a Gaussian that smooths the volume first"}
  sigma_mm: {help: "That Gaussian's sigma in millimetres, in place of sigma"}
  smallest: {default: 1, help: A part with fewer voxels than this gets no label}
  format: {default: same, help: "The format to write: nii, nii.gz, nrrd, nhdr, mha, mhd or npy; same takes that of file's extension, or the input's own, or else nii.gz"}
  file: {help: "The name of the file that is written, such as {stem}.nii.gz; by default labels, with the format's extension"}
  spacing: {help: "The voxel spacing in mm as X,Y,Z, which replaces the file's"}
  shape: {help: "The numbers of voxels in a raw file, as X,Y,Z"}
  raw_type: {help: "The type of a raw file's voxels: uint8, int16, uint16 and so on; by default float32"}
  salvage: {default: false, help: "Interpolate missing DICOM slices, and mark the result as damaged"}
  slab: {help: "The number of slices in a batch; by default a small volume is one batch, and a large one has slabs of about 32 MiB"}
stages:
  slices:
    use: volume.read
    with: {path: $input, spacing: $spacing, shape: $shape, raw_type: $raw_type, salvage: $salvage, slab: $slab}
  smooth: {use: volume.gaussian, from: slices, with: {sigma: $sigma, sigma_mm: $sigma_mm}}
  mask: {use: volume.mask, from: smooth, with: {above: $above, below: $below}}
  labels: {use: volume.components, from: {slices: mask, values: slices}, with: {smallest: $smallest, slab: $slab}}
  file: {use: volume.write, from: labels, with: {name: labels, file: $file, format: $format}}
  table: {use: table.write, from: labels.table, with: {file: labels.csv}}
