// Writes a volume with its geometry, as NIfTI, NRRD, MetaImage, NumPy or a format that a plugin
// adds.
//   file: {use: volume.write, from: smooth, with: {format: nrrd, type: int16}}
#include <headrace/output_format.hpp>
#include <headrace/plugin.hpp>
#include <headrace/volume/conversion.hpp>
#include <headrace/volume_writer.hpp>
#include <memory>

#include "volume/types/type_option.hpp"

using namespace headrace;
using namespace headrace::volume;

namespace {

struct Write : TakesAnyVoxels<> {
  Input<Slab> in{this, "slices", Need::in_order};
  OutputOptions options{this, VolumeOutputFormat::extension_kind, "volume", "nii.gz"};
  TypeOption type{this, "same",
                  "The type of the written voxels; same keeps theirs. For an integer type, values "
                  "are rounded and clipped to its range"};
  Option<bool> nifti2{this, "nifti2", false, "Write NIfTI-2, even if the shape fits NIfTI-1"};

  struct OpenFile {
    std::unique_ptr<VolumeWriter> writer;
    bool has_scale = false;  ///< It is true if the header holds the voxels' scale.
  };

  OpenFile open(Context& context, const Slab& slab) const {
    const OutputFile file = options.choose(context, slab.layout->format);
    const auto& format = file.writer->as<VolumeOutputFormat>();
    VoxelType written{type.for_voxels(slab.voxel_type)};
    // NIfTI-1 holds a scale as two floats.
    const auto is_float = [](double number) { return static_cast<float>(number) == number; };
    if (*type == "same" && format.keeps_scale(file.format) && is_float(slab.voxel_type.slope) &&
        is_float(slab.voxel_type.intercept)) {
      written = slab.voxel_type;
    }
    return {format.open(context, {file, slab.layout, written.scalar, nifti2, written.slope,
                                  written.intercept}),
            written.is_scaled()};
  }

  void process(Context& context) const override {
    Slab slab = context.get(in);
    if (slab.count == 0) return;
    auto& file = context.state<OpenFile>();
    if (!file.writer) file = open(context, slab);
    if (file.has_scale) slab.voxel_type = {slab.voxel_type.scalar};
    file.writer->write(context, slab);
  }

  void finish(Context& context) const override {
    if (const auto& writer = context.state<OpenFile>().writer) writer->finish(context);
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) { registry.add<Write>("write", "Write a volume", 2); }
