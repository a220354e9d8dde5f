// Streams a volume onto a new grid. It holds only the slices that are still needed, which is all of
// them if the new grid is turned against the old one.
#pragma once

#include <headrace/context.hpp>
#include <headrace/volume/slab.hpp>

#include "volume/geometry/new_grid.hpp"
#include "volume/slab_size.hpp"

namespace headrace::volume {

struct Sampling {
  bool is_nearest = true;  ///< If this is false, values are interpolated linearly.
  double outside = 0;      ///< Voxels outside the old volume get this value.
};

/// Reads the stream of `in`, whose first slab must have been read, and emits the new volume.
void regrid(Feed& feed, const Input<Slab>& in, const Output<Slab>& out, const NewGrid& grid,
            const Sampling& sampling, const SlabOption& slab);

}  // namespace headrace::volume
