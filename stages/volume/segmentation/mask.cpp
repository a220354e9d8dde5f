// Marks the voxels whose values lie within a range, as 1 among zeros. NaN lies in no range.
//   bone: {use: volume.mask, from: scan, with: {above: 300}}
#include <cmath>
#include <headrace/plugin.hpp>

#include "volume/segmentation/masks.hpp"

namespace headrace::volume {
namespace {

struct Mask : TakesAnyVoxels<> {
  Input<Slab> in{this, "slices"};
  Output<Slab> out{this, "slices"};
  OptionalNumber lower{this, "above", "A marked voxel is greater than this"};
  OptionalNumber upper{this, "below", "A marked voxel is less than this"};

  struct IsWithin {
    HEADRACE_ANYWHERE bool operator()(double value) const {
      return value >= least && value <= most;
    }
    double least;
    double most;
  };

  double cpu_seconds(Workloads work) const override { return 1e-9 * work[0].elements; }

  void start(Context& /*context*/) const override {
    if (!*lower && !*upper) throw Error("give above, below or both");
    if (*lower && *upper && *lower >= *upper) throw Error("above must be less than below");
  }

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    const auto first_inside = [&](std::optional<double> bound, double inwards) {
      if (!bound) return -inwards;
      // A float voxel that shows as 0.1 is not above 0.1, though it is above that double.
      const bool is_float = slab.voxel_type == VoxelType();
      return std::nextafter(is_float ? static_cast<float>(*bound) : *bound, inwards);
    };
    const IsWithin range{first_inside(*lower, HUGE_VAL), first_inside(*upper, -HUGE_VAL)};
    context.put(out, mask_where(context, slab, range));
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Mask>("mask", "Mark the voxels within a range of values");
}

}  // namespace headrace::volume
