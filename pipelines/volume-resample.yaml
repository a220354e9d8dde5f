#   slices ─ resampled ┬ file
#                      └ middle ─ picture
description: Resample a volume to a new spacing, or onto another volume's grid
params:
  spacing_mm: {help: "The new spacing in mm, as one number or as X,Y,Z"}
  like: {help: "The volume whose grid to resample onto; {dir} and {stem} stand for the input's folder and its name without the extension"}
  interpolation: {default: auto, help: "linear, or nearest for labels and masks; auto takes nearest if the file says that it holds labels"}
  outside: {default: 0, help: "The value of voxels that lie outside the input, such as -1000 for air"}
  format: {default: same, help: "The format to write: nii, nii.gz, nrrd, nhdr, mha, mhd or npy; same takes that of file's extension, or the input's own, or else nii.gz"}
  file: {help: "The name of the file that is written, such as {stem}.nii.gz; by default volume, with the format's extension"}
  type: {default: same, help: "The type of the written voxels: uint8, int16, uint16, float32 and so on; same keeps every value"}
  spacing: {help: "The voxel spacing in mm as X,Y,Z, which replaces the file's"}
  shape: {help: "The numbers of voxels in a raw file, as X,Y,Z"}
  raw_type: {help: "The type of a raw file's voxels: uint8, int16, uint16 and so on; by default float32"}
  salvage: {default: false, help: "Interpolate missing DICOM slices, and mark the result as damaged"}
  slab: {help: "The number of slices in a batch; by default a small volume is one batch, and a large one has slabs of about 32 MiB"}
stages:
  slices:
    use: volume.read
    with: {path: $input, spacing: $spacing, shape: $shape, raw_type: $raw_type, salvage: $salvage, slab: $slab}
  resampled:
    use: volume.resample
    from: slices
    with: {spacing_mm: $spacing_mm, like: $like, interpolation: $interpolation, outside: $outside, slab: $slab}
  file: {use: volume.write, from: resampled, with: {file: $file, format: $format, type: $type}}
  middle: {use: volume.slices, from: resampled, device: cpu} # The voxels come to the host anyway.
  picture: {use: volume.write_slices, from: middle}
