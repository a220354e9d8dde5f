// Labels a mask's connected components, largest first, and makes a table of them. Voxels are
// connected if they share a face.
//   labels: {use: volume.components, from: {slices: bone, values: scan}, with: {smallest: 100}}
#include <headrace/plugin.hpp>
#include <string>

#include "volume/derived_layout.hpp"
#include "volume/segmentation/labelling.hpp"
#include "volume/slab_size.hpp"

namespace headrace::volume {
namespace {

struct Components : TakesAnyVoxels<Source> {
  Input<Slab> in{this, "slices", Need::in_order};
  Input<Slab> values_in{this, "values", Need::optional};
  Output<Slab> out{this, "slices"};
  Output<Table> table_out{this, "table"};
  Option<std::int64_t> smallest{
      this, "smallest", 1, "A component with fewer voxels than this gets no label", at_least(0)};
  SlabOption slab{this};

  double cpu_seconds(Workloads work) const override { return 2e-9 * work[0].elements; }

  /// Reads the rest of the stream, whose first slab has been read.
  CollectedMask collect(Feed& feed, const VolumeLayout& layout) const {
    CollectedMask mask(feed, layout);
    const bool has_values = !feed.feeders(values_in).empty();
    std::size_t slices = 0;
    do {
      const Slab& part = feed.get(in);
      if (part.first != slices) break;
      const Slab values = feed.next(values_in) ? feed.get(values_in) : Slab();
      if (has_values) require_same_slices(part, values);
      mask.add(feed, part, values);
      slices += part.count;
      feed.keep_going();
    } while (feed.next(in));
    if (slices != layout.slices()) throw_missing_slices();
    return mask;
  }

  void produce(Feed& feed) const override {
    if (!feed.next(in)) return;
    const SharedLayout layout = as_labels(*feed.get(in).layout);
    const CollectedMask mask = collect(feed, *layout);
    const RunLabels labels = label_runs(feed, mask, *smallest);
    feed.record("labels", static_cast<double>(labels.count),
                std::to_string(labels.count) + (labels.count == 1 ? " label" : " labels"));
    if (feed.is_used(table_out)) feed.put(table_out, measure_labels(feed, mask, labels, *layout));
    const Scalar scalar = labels.count <= UINT8_MAX    ? Scalar::uint8
                          : labels.count <= UINT16_MAX ? Scalar::uint16
                                                       : Scalar::uint32;
    emit_slabs(feed, out, Slab(layout, layout->width(), {scalar}), slab.slices_for(feed, *layout),
               [&](Slab& part) { draw_labels(feed, mask.runs, labels, part); });
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Components>("components", "Label and measure a mask's connected components");
}

}  // namespace headrace::volume
