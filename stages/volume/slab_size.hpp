// Decides how many slices a source puts into each slab.
#pragma once

#include <cstddef>
#include <headrace/context.hpp>
#include <headrace/volume/layout.hpp>

namespace headrace::volume {

/// This is the largest y size of a CUDA grid. The Gaussian launches a row of blocks for each slice.
inline constexpr std::size_t max_slab_slices = 65'535;

/// Returns the default number of slices in a slab. Of the volume it uses only the shape, so two
/// volumes of one shape are cut alike. It prefers at least 8 slices, since a filter would
/// otherwise read more neighbouring slices than it computes.
inline std::size_t default_slab_slices(const Feed& feed, const VolumeLayout& layout) {
  const std::size_t slice = layout.width() * layout.height() * sizeof(float);
  const std::size_t budget = min<std::uint64_t>(128U << 20U, feed.most_host_bytes() / 16);
  const std::size_t slices =
      slice * layout.depth() <= budget
          ? layout.depth()
          : max(budget / 4 / slice, clamp<std::size_t>(2 * budget / slice, 1, 8));
  return min(slices, max_slab_slices);
}

}  // namespace headrace::volume
