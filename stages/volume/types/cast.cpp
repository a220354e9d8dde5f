// Converts a volume's voxels to another type, and applies any scale that the file gave them.
//   floats: {use: volume.cast, from: labels, with: {type: float32}}
#include <headrace/plugin.hpp>
#include <headrace/volume/conversion.hpp>

#include "volume/types/type_option.hpp"

namespace headrace::volume {
namespace {

struct Cast : TakesAnyVoxels<> {
  Input<Slab> in{this, "slices"};
  Output<Slab> out{this, "slices"};
  TypeOption type{this, "float32",
                  "The type to convert to; same takes one that keeps every value. For an integer "
                  "type, values are rounded and clipped to its range"};

  double cpu_seconds(Workloads work) const override { return 0.5e-9 * work[0].elements; }

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    context.put(out, converted(context, slab, type.for_voxels(slab.voxel_type)));
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) { registry.add<Cast>("cast", "Convert voxels to another type"); }

}  // namespace headrace::volume
