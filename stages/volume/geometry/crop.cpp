// Cuts a box out of a volume. Every voxel keeps its value and its place in space.
//   part: {use: volume.crop, from: scan, with: {first: [100, 120, 0], last: [399, 379, 149]}}
#include <cmath>
#include <headrace/plugin.hpp>
#include <headrace/volume/slab.hpp>
#include <sstream>

#include "volume/derived_layout.hpp"
#include "volume/geometry/regrid.hpp"

namespace headrace::volume {
namespace {

struct Crop : TakesAnyVoxels<Source> {
  Input<Slab> in{this, "slices", Need::in_order};
  Output<Slab> out{this, "slices"};
  Triple first{this, "first",
               "The indices of the first voxel that is kept, from 0; by default 0,0,0"};
  Triple last{this, "last",
              "The indices of the last voxel that is kept; by default the volume's last"};
  SlabOption slab{this};

  double cpu_seconds(Workloads work) const override { return 1e-9 * work[0].elements; }

  NewGrid grid_of_box(const VolumeLayout& old) const {
    NewGrid grid{for_new_grid(old), {}};
    for (int axis = 0; axis < 3; ++axis) {
      const auto end = static_cast<double>(old.shape[axis]);
      const double low = (*first).value_or(Vector())[axis];
      const double high = (*last).value_or(Vector{end - 1, end - 1, end - 1})[axis];
      if (!(0 <= low && low <= high && high < end) || low != std::floor(low) ||
          high != std::floor(high)) {
        std::ostringstream message;
        message << "along "
                << "xyz"[axis] << " the box goes from " << low << " to " << high
                << ", and must go upwards between whole numbers from 0 to " << end - 1;
        throw Error(message.str());
      }
      grid.old_index.offset[axis] = low;
      grid.old_index.steps[axis][axis] = 1;
      grid.layout.shape[axis] = static_cast<std::size_t>(high - low + 1);
      for (int i = 0; i < 3; ++i) {
        grid.layout.origin[i] += low * old.spacing[axis] * old.axes[axis][i];
      }
    }
    return grid;
  }

  void produce(Feed& feed) const override {
    if (feed.next(in)) regrid(feed, in, out, grid_of_box(*feed.get(in).layout), {}, slab);
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) { registry.add<Crop>("crop", "Cut a box out of a volume"); }

}  // namespace headrace::volume
