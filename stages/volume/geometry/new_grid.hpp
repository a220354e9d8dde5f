// Chooses the grid that a volume is resampled onto.
#pragma once

#include <array>
#include <cstddef>
#include <headrace/volume/layout.hpp>
#include <utility>
#include <vector>

#include "volume/geometry/affine.hpp"

namespace headrace::volume {

struct NewGrid {
  /// Returns the least and the greatest old index along `axis` at which the new slices from `first`
  /// to `last` lie.
  std::pair<double, double> old_range(int axis, std::size_t first, std::size_t last) const;

  VolumeLayout layout;
  Affine old_index;  ///< This maps a new voxel's indices to those of its place in the old grid.
};

/// Returns a grid with the old one's axes and first voxel, and one or three new spacings in
/// millimetres. It has the size that covers the old extent, less any voxels whose centres lie
/// outside that.
NewGrid grid_with_spacing(const VolumeLayout& old, const std::vector<double>& spacing_mm);

/// Returns the grid of `model`. Throws if the two cannot be related, or do not overlap.
NewGrid grid_like(const VolumeLayout& old, const VolumeLayout& model);

}  // namespace headrace::volume
