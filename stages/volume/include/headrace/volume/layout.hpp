// A layout holds everything about a volume but its voxels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <headrace/table.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace headrace {

/// Says what the volumes along a fourth axis are.
enum class FourthAxis : std::uint8_t {
  series,      ///< They are time steps, phases or echoes.
  layers,      ///< They are the layers of a segmentation, whose segments may overlap.
  components,  ///< They are the components of a vector at each voxel.
};

/// Says what the voxels' values stand for. A stage that computes new values leaves this empty.
struct VoxelMeaning {
  int nifti_intent = 0;  ///< This is NIfTI's `intent_code`, such as 1002 for labels.
  std::array<double, 3> nifti_intent_parameters{};
  /// These are 3D Slicer's fields, such as `Segment0_Name` and its value, in the file's order.
  std::vector<std::pair<std::string, std::string>> segments;
};

/// Holds the second position that a NIfTI header can give, in the header's own numbers.
struct NiftiQform {
  int space = 0;  ///< This is `qform_code`.
  Vector quaternion{};
  Vector offset{};
  double handedness = 1;
};

/// Holds a NIfTI header's matrix, and the voxel sizes of its qform, in the header's own numbers.
struct NiftiSform {
  int space = 0;                    ///< This is `sform_code`, which is 0 if there is no matrix.
  std::array<Vector, 4> columns{};  ///< These are the steps along i, j and k, and the origin.
  Vector pixdim{};
};

/// Holds both positions of a NIfTI header, so that a conversion can write them as they were.
struct NiftiTransforms {
  NiftiQform qform;
  NiftiSform sform;
};

/// Describes a volume's shape and its position in space. Voxel (i, j, k) lies at
///   origin + i * spacing[0] * axes[0] + j * spacing[1] * axes[1] + k * spacing[2] * axes[2].
/// Coordinates are RAS, as in NIfTI: x points to the patient's right, y forwards and z up.
struct VolumeLayout {
  std::size_t width() const { return shape[0]; }
  std::size_t height() const { return shape[1]; }
  std::size_t depth() const { return shape[2]; }
  /// Returns the number of slices in all volumes along the fourth axis.
  std::size_t slices() const { return shape[2] * shape[3]; }

  /// Converts a vector from RAS to LPS coordinates, or back. In LPS, which DICOM uses, x points to
  /// the patient's left and y backwards.
  static Vector flipped(const Vector& vector) { return {0 - vector[0], 0 - vector[1], vector[2]}; }

  /// These are the numbers of voxels along x, y and z, and then the number of whole volumes, such
  /// as time steps.
  std::array<std::size_t, 4> shape{1, 1, 1, 1};
  bool has_fourth_axis = false;  ///< A file can have a fourth axis whose size is 1.
  FourthAxis fourth_axis = FourthAxis::series;
  std::array<double, 4> spacing{1, 1, 1, 1};
  bool has_spacing = false;  ///< It is false if the spacing is unknown.
  Vector origin{};
  /// These unit vectors give the directions in which i, j and k grow.
  std::array<Vector, 3> axes{{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}};
  bool has_place = false;  ///< It is true if the file gave the origin and the axes.
  double unit_in_mm = 1;   ///< The spacing and the origin are in units of this many millimetres.
  /// NIfTI's `sform_code` or `qform_code` says what the coordinates refer to. 1 is the scanner.
  int nifti_space = 1;
  /// NIfTI's code gives the unit of `spacing[3]`, such as 16 for milliseconds. 0 means unknown.
  int nifti_time_unit = 0;
  /// If this is set, a NIfTI file gets its qform and sform from here, and not from the members
  /// above. Reset it when you change the grid.
  std::optional<NiftiTransforms> nifti_transforms;
  VoxelMeaning meaning;
  std::string nrrd_kind;  ///< NRRD may say more of the fourth axis, such as "RGB-color".
  /// NRRD may give the three directions, here in RAS, to which vectors and tensors refer.
  std::optional<std::array<Vector, 3>> measurement_frame;
  /// It is true if displacement vectors are in LPS, as in NRRD and MetaImage, and not in RAS.
  bool has_lps_vectors = false;
  bool is_compressed = false;  ///< It is true if the input's voxels were compressed.
  /// The reader names the input's format here, such as "nii.gz", and `volume.write` writes that
  /// format by default. It may be empty.
  std::string format;
};

}  // namespace headrace
