// Writes a volume with its geometry, as NIfTI, NRRD, MetaImage, NumPy or a format that a plugin
// adds.
//   file: {use: volume.write, from: smooth, with: {format: nrrd, type: int16}}
#include <headrace/output_format.hpp>
#include <headrace/plugin.hpp>
#include <headrace/volume_writer.hpp>
#include <memory>

#include "volume/scalar_names.hpp"

using namespace headrace;
using namespace headrace::volume;

namespace {

struct Write : Stage {
  Input<Slab> in{this, "slices", Need::in_order};
  OutputOptions options{this, VolumeOutputFormat::extension_kind, "volume", "nii.gz"};
  Option<std::string> type{this, "type", "float32",
                           "The type of the written voxels. For an integer type, values are "
                           "rounded and clipped to its range",
                           one_of(scalar_names())};
  Option<bool> nifti2{this, "nifti2", false, "Write NIfTI-2, even if the shape fits NIfTI-1"};

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    if (slab.count == 0) return;
    auto& writer = context.state<std::unique_ptr<VolumeWriter>>();
    if (!writer) {
      const OutputFile file = options.choose(context, slab.layout->format);
      writer = file.writer->as<VolumeOutputFormat>().open(
          context, {file, slab.layout, scalar_named(type), nifti2});
    }
    writer->write(context, slab);
  }

  void finish(Context& context) const override {
    if (const auto& writer = context.state<std::unique_ptr<VolumeWriter>>()) {
      writer->finish(context);
    }
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) { registry.add<Write>("write", "Write a volume"); }
