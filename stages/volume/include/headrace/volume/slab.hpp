// A volume streams through a pipeline in slabs, which are batches of consecutive slices.
#pragma once

#include <cstddef>
#include <headrace/error.hpp>
#include <headrace/stage.hpp>
#include <headrace/volume/layout.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace headrace {

/// Says how voxels are stored. A voxel's value is its stored number * `slope` + `intercept`.
struct VoxelType {
  bool operator==(const VoxelType&) const = default;
  HEADRACE_ANYWHERE bool is_scaled() const { return slope != 1 || intercept != 0; }

  Scalar scalar = Scalar::float32;
  double slope = 1;
  double intercept = 0;
};

/// Holds consecutive slices of a volume. Each row of the batch is one slice. A slab never spans two
/// volumes along the fourth axis.
struct HEADRACE_API Slab : Batch {
  static constexpr DataType type{"slices", "A volume's slices", Weight::bulky, &Batch::type,
                                 built_in};

  Slab() = default;
  Slab(std::shared_ptr<const VolumeLayout> its_layout, std::size_t its_pitch,
       VoxelType its_voxel_type = {})
      : layout(std::move(its_layout)), pitch(its_pitch), voxel_type(its_voxel_type) {}

  /// Returns all voxels as floats, and throws an `Error` if they have another type. Voxel (x, y) of
  /// the slab's slice z has the index
  ///   z * slice_size() + y * pitch + x.
  auto voxels() {
    require_floats();
    return view<float>(0);
  }
  auto voxels() const {
    require_floats();
    return view<float>(0);
  }
  /// Returns the stored numbers, in the same order. `T` must match `voxel_type.scalar`.
  template <class T>
  auto numbers() {
    return view<T>(0);
  }
  template <class T>
  auto numbers() const {
    return view<T>(0);
  }
  /// Returns the number of voxels in a slice, padding included.
  std::size_t slice_size() const { return pitch * layout->height(); }
  std::vector<RowArray> row_arrays() const override {
    if (!layout) return {};
    return {{"voxels", voxel_type.scalar, {layout->height(), layout->width()}, {pitch, 1}}};
  }
  void keep(std::size_t first_row, std::size_t rows) override {
    Batch::keep(first_row, rows);
    first += first_row;
  }

  std::shared_ptr<const VolumeLayout> layout;
  /// A row of voxels starts this many voxels after the one before. The voxels past the width are
  /// padding, and may hold any value.
  std::size_t pitch = 0;
  /// This is the index of the slab's first slice, counted through all volumes along the fourth
  /// axis.
  std::size_t first = 0;
  VoxelType voxel_type;  ///< All slabs of a stream have the same.

 private:
  void require_floats() const {
    if (voxel_type == VoxelType()) return;
    throw Error("it takes float32 voxels; put the stage volume.cast before it");
  }
};

/// Derive a stage from this class if it takes slabs of any `VoxelType`. `volume.read` keeps the
/// file's type if all stages that its slabs reach do, and otherwise gives floats.
template <class Base = Stage>
struct TakesAnyVoxels : Base {
  std::optional<std::vector<std::string>> attributes_read() const override {
    return std::vector<std::string>();
  }
};

}  // namespace headrace
