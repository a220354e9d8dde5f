// Resamples a volume to a new spacing, or onto another volume's grid.
//   even: {use: volume.resample, from: scan, with: {spacing_mm: 1}}
#include <headrace/plugin.hpp>
#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>
#include <memory>

#include "volume/derived_layout.hpp"
#include "volume/geometry/regrid.hpp"

namespace headrace::volume {
namespace {

struct Resample : TakesAnyVoxels<Source> {
  Input<Slab> in{this, "slices", Need::in_order};
  Output<Slab> out{this, "slices"};
  ListOption<double> spacing_mm{this, "spacing_mm", "",
                                "The new spacing in mm, as one number or as X,Y,Z", above(0)};
  InputFile like{this, "like", "volume", "The volume whose grid to resample onto", std::nullopt};
  Option<std::string> interpolation{this, "interpolation", "auto",
                                    "How values between voxels are found; auto is nearest if the "
                                    "file says that it holds labels, and otherwise linear",
                                    one_of({"auto", "linear", "nearest"})};
  Option<double> outside{this, "outside", 0, "The value of voxels that lie outside the input"};
  SlabOption slab{this};

  double cpu_seconds(Workloads work) const override { return 4e-9 * work[0].elements; }

  void start(Context& /*context*/) const override {
    if ((*spacing_mm).empty() == like.all().empty()) {
      throw Error("give either spacing_mm or like");
    }
  }

  bool takes_nearest(const VolumeLayout& layout) const {
    return *interpolation == "auto" ? holds_labels(layout) : *interpolation == "nearest";
  }

  NewGrid grid_for(const Feed& feed, const VolumeLayout& old) const {
    const auto model = [&] { return open_volume(feed, like, true)->layout; };
    NewGrid grid = like.all().empty() ? grid_with_spacing(old, *spacing_mm)
                                      : grid_like(old, naming(*like, true, model));
    if (takes_nearest(old)) {
      // A position halfway between two voxels takes the upper one, however it was rounded.
      for (double& index : grid.old_index.offset) index += 1e-9;
    } else {
      grid.layout = *with_new_values(std::make_shared<VolumeLayout>(grid.layout));
    }
    return grid;
  }

  void produce(Feed& feed) const override {
    if (!feed.next(in)) return;
    const VolumeLayout old = *feed.get(in).layout;
    regrid(feed, in, out, grid_for(feed, old), {takes_nearest(old), outside}, slab);
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Resample>("resample", "Resample a volume to a spacing, or onto another's grid", 2);
}

}  // namespace headrace::volume
