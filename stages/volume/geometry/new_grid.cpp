#include "volume/geometry/new_grid.hpp"

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>
#include <limits>
#include <sstream>

#include "volume/derived_layout.hpp"

namespace headrace::volume {
namespace {

void require_spacing(const VolumeLayout& layout) {
  if (!layout.has_spacing) throw Error("the file gives no spacing; --set spacing=X,Y,Z gives it");
}

/// Refuses a size that a slip of the keyboard gives, before it fills the disk.
void require_sane_size(const Vector& sides, const VolumeLayout& old) {
  const auto old_voxels = static_cast<double>(old.width() * old.height() * old.slices());
  const double slice = sides[0] * sides[1];
  const double slices = sides[2] * static_cast<double>(old.shape[3]);
  if (slice <= 0x1p28 && slices <= 0x1p28 && slice * slices <= max(0x1p34, 64 * old_voxels)) return;
  std::ostringstream message;
  message
      << "the result would have " << sides[0] << " x " << sides[1] << " x " << sides[2]
      << " voxels; the limits are 2^28 in a slice, and 2^34 in all or else 64 times the input's";
  throw Error(message.str());
}

/// Makes the map's numbers whole where they differ from that only by rounding, such as a header's
/// floats give. Voxels that lie on old ones are then copied, and not blurred.
void snap_to_voxels(NewGrid& grid) {
  const auto snap = [](Vector& numbers, double tolerance) {
    for (double& number : numbers) {
      const double whole = std::rint(number);
      const double float_rounding = std::numeric_limits<float>::epsilon() * std::abs(whole);
      if (std::abs(number - whole) < max(tolerance, float_rounding)) number = whole;
    }
  };
  constexpr double voxel_tolerance = 1e-5;
  snap(grid.old_index.offset, voxel_tolerance);
  for (int axis = 0; axis < 3; ++axis) {
    snap(grid.old_index.steps[axis],
         voxel_tolerance / static_cast<double>(grid.layout.shape[axis]));
  }
}

}  // namespace

std::pair<double, double> NewGrid::old_range(int axis, std::size_t first, std::size_t last) const {
  std::pair range(HUGE_VAL, -HUGE_VAL);
  for (const std::size_t z : {first, last}) {
    for (const std::size_t y : {std::size_t{0}, layout.height() - 1}) {
      for (const std::size_t x : {std::size_t{0}, layout.width() - 1}) {
        const double index =
            old_index(static_cast<double>(x), static_cast<double>(y), static_cast<double>(z))[axis];
        range = {min(range.first, index), max(range.second, index)};
      }
    }
  }
  return range;
}

NewGrid grid_with_spacing(const VolumeLayout& old, const std::vector<double>& spacing_mm) {
  if (spacing_mm.size() != 1 && spacing_mm.size() != 3) {
    throw Error("spacing_mm takes one number, or three as X,Y,Z");
  }
  require_spacing(old);
  NewGrid grid{for_new_grid(old), {}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid.layout.spacing[axis] = spacing_mm[axis % spacing_mm.size()] / old.unit_in_mm;
    grid.old_index.steps[axis][axis] = grid.layout.spacing[axis] / old.spacing[axis];
  }
  snap_to_voxels(grid);
  Vector sides{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double step = grid.old_index.steps[axis][axis];
    const auto old_side = static_cast<double>(old.shape[axis]);
    const double inside = std::ceil((old_side - 0.5 - 1e-4) / step);
    sides[axis] = clamp(std::rint(old_side / step), 1.0, inside);
  }
  require_sane_size(sides, old);
  std::ranges::transform(sides, grid.layout.shape.begin(),
                         [](double side) { return static_cast<std::size_t>(side); });
  return grid;
}

NewGrid grid_like(const VolumeLayout& old, const VolumeLayout& model) {
  require_spacing(old);
  if (!model.has_spacing) throw Error("the volume that \"like\" names has no spacing");
  if (old.has_place != model.has_place) {
    throw Error(std::string(old.has_place ? "the volume that \"like\" names" : "the file") +
                " gives no position in space, so the two cannot be laid over each other");
  }
  const Affine old_place = Affine::of(old);
  if (!(std::abs(Affine::determinant_of(old.axes)) > 1e-6)) {
    throw Error("the file's three axes lie in one plane");
  }
  NewGrid grid{for_new_grid(old), old_place.inverse_after(Affine::of(model))};
  VolumeLayout& layout = grid.layout;
  std::copy_n(model.shape.begin(), 3, layout.shape.begin());
  std::copy_n(model.spacing.begin(), 3, layout.spacing.begin());
  layout.origin = model.origin;
  layout.axes = model.axes;
  layout.unit_in_mm = model.unit_in_mm;
  layout.nifti_space = model.nifti_space;
  layout.nifti_transforms = model.nifti_transforms;
  snap_to_voxels(grid);
  for (int axis = 0; axis < 3; ++axis) {
    const auto [least, most] = grid.old_range(axis, 0, layout.depth() - 1);
    if (!(most >= -0.5 && least < static_cast<double>(old.shape[axis]) - 0.5)) {
      throw Error("it does not overlap the volume that \"like\" names");
    }
  }
  return grid;
}

}  // namespace headrace::volume
