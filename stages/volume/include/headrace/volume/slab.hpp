// Volumes, which stream as slabs of slices.
#pragma once

#include <array>
#include <headrace/table.hpp>
#include <memory>
#include <string>

namespace headrace {

/// Voxel (i, j, k) lies at origin + i spacing[0] axes[0] + j spacing[1] axes[1] + k spacing[2]
/// axes[2], where x points to the patient's right, y forwards and z up, as in NIfTI.
struct VolumeLayout {
  std::size_t width() const { return shape[0]; }
  std::size_t height() const { return shape[1]; }
  std::size_t depth() const { return shape[2]; }
  std::size_t slices() const { return shape[2] * shape[3]; }

  /// Between these axes and DICOM's, where x points left and y back. It is its own inverse.
  static Vector flipped(const Vector& vector) { return {0 - vector[0], 0 - vector[1], vector[2]}; }

  std::array<std::size_t, 4> shape{1, 1, 1, 1};  ///< The last counts whole volumes.
  bool has_fourth_axis = false;
  std::array<double, 4> spacing{1, 1, 1, 1};
  bool has_spacing = false;
  Vector origin{};
  std::array<Vector, 3> axes{{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}};
  bool has_place = false;  ///< Whether the file gave the origin and the axes.
  double unit_in_mm = 1;   ///< Of the spacing and the origin.
  int nifti_space = 1;     ///< NIfTI's code for what the place refers to; 1 is the scanner.
  int nifti_time_unit = 0;
  std::string format;  ///< The source's, if `volume.write` writes it.
};

/// A row is a slice. No batch spans two volumes along the fourth axis.
struct HEADRACE_API Slab : Batch {
  static constexpr DataType type{"slices", "A volume's slices, as floats", Weight::bulky,
                                 &Batch::type, built_in};

  Slab() = default;
  Slab(std::shared_ptr<const VolumeLayout> its_layout, std::size_t its_pitch)
      : layout(std::move(its_layout)), pitch(its_pitch) {}

  auto voxels() { return view<float>(0); }
  auto voxels() const { return view<float>(0); }
  std::size_t slice_size() const { return pitch * layout->height(); }
  std::vector<std::size_t> row_bytes() const override { return {slice_size() * sizeof(float)}; }
  Scalar scalar_of(std::size_t /*buffer*/) const override { return Scalar::float32; }
  void keep(std::size_t first_row, std::size_t rows) override {
    Batch::keep(first_row, rows);
    first += first_row;
  }

  std::shared_ptr<const VolumeLayout> layout;
  std::size_t pitch = 0;  ///< Voxels from one row to the next. Those past the width mean nothing.
  std::size_t first = 0;  ///< The first slice's number, counted through all volumes.
};

}  // namespace headrace
