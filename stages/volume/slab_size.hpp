// Cuts volumes into slabs, in such a way that two volumes of one shape can be combined.
#pragma once

#include <cstddef>
#include <headrace/context.hpp>
#include <headrace/option.hpp>
#include <headrace/volume/slab.hpp>
#include <memory>
#include <utility>

#include "volume/grid.hpp"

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

/// The option `slab` gives the number of slices in each batch of a source.
class SlabOption : public Option<int> {
 public:
  explicit SlabOption(Stage* stage)
      : Option(stage, "slab", 0,
               "The number of slices in a batch; 0 takes a small volume whole, and a large one in "
               "slabs of about 32 MiB",
               between(0, max_slab_slices)) {}

  std::size_t slices_for(const Feed& feed, const VolumeLayout& layout) const {
    return **this > 0 ? **this : default_slab_slices(feed, layout);
  }
};

/// Emits a whole volume in slabs that have the members of `model`, and at most `slices` slices.
/// `fill` writes each slab's voxels.
template <class Fill>
void emit_slabs(Feed& feed, const Output<Slab>& out, Slab model, std::size_t slices, Fill fill) {
  const VolumeLayout& layout = *model.layout;
  const Run run = feed.open_run();
  for (; model.first < layout.slices(); model.first += model.count) {
    model.count = min(slices, layout.depth() - model.first % layout.depth());
    Slab slab = feed.allocate_like(model);
    fill(slab);
    feed.put(out, std::move(slab));
    feed.emit(run);
  }
  feed.close(run);
}

[[noreturn]] inline void throw_missing_slices() {
  throw Error("the stream lacks some of the volume's slices");
}

/// Throws unless two slabs hold the same slices of one grid.
inline void require_same_slices(const Slab& a, const Slab& b) {
  if (a.count > 0 && b.count > 0) require_same_grid(*a.layout, *b.layout);
  if (a.first != b.first || a.count != b.count) {
    throw Error("the volumes were read with different values of \"slab\"");
  }
}

}  // namespace headrace::volume
