// Resamples a volume to a new spacing, or onto another volume's grid. It holds only the slices that
// are still needed, which is all of them if the new grid is turned against the old one.
//   even: {use: volume.resample, from: scan, with: {spacing_mm: 1}}
#include <algorithm>
#include <cmath>
#include <deque>
#include <headrace/plugin.hpp>
#include <headrace/random_file.hpp>
#include <headrace/volume/conversion.hpp>
#include <headrace/volume_reader.hpp>
#include <memory>
#include <vector>

#include "volume/derived_layout.hpp"
#include "volume/geometry/interpolation.hpp"
#include "volume/geometry/new_grid.hpp"
#include "volume/slab_size.hpp"

namespace headrace::volume {
namespace {

/// Holds consecutive slabs of a stream as numbers of one type, and reads more of them on demand.
class SlabWindow {
 public:
  /// The stream's first slab must have been read.
  SlabWindow(Feed& feed, const Input<Slab>& in, Scalar scalar)
      : feed_(feed), in_(in), scalar_(scalar) {
    hold_current();
  }

  /// Returns the slices from `first` to `last` of the volume that starts at slice `start`. It lets
  /// go of all slices before `kept_from`.
  OldSlices slices(std::size_t start, std::size_t first, std::size_t last, std::size_t kept_from) {
    const auto end_of = [](const Slab& slab) { return slab.first + slab.count; };
    while (true) {
      while (held_.size() > 1 && end_of(held_.front()) <= start + kept_from) held_.pop_front();
      if (end_of(held_.back()) > start + last) break;
      if (!feed_.next(in_) || feed_.get(in_).first != end_of(held_.back())) throw_missing_slices();
      hold_current();
    }
    std::vector<const std::byte*> list;
    for (const Slab& slab : held_) {
      for (std::size_t i = max(slab.first, start + first); i < min(end_of(slab), start + last + 1);
           ++i) {
        list.push_back(&slab.numbers<std::byte>()[(i - slab.first) * slab.row_bytes().front()]);
      }
    }
    if (list.size() != last + 1 - first) throw_missing_slices();
    const auto side = [&](int axis) { return static_cast<int>(held_.back().layout->shape[axis]); };
    return {feed_.upload(std::span(std::as_const(list))).data(),
            static_cast<int>(first),
            {side(0), side(1), side(2)},
            held_.back().pitch};
  }

 private:
  void hold_current() {
    held_.push_back(converted(feed_, feed_.get(in_), scalar_));
    feed_.require_memory(held_.size() * held_.front().buffers.front().size());
  }

  Feed& feed_;
  const Input<Slab>& in_;
  Scalar scalar_;
  std::deque<Slab> held_;
};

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
    const NewGrid grid = grid_for(feed, old);
    const bool is_nearest = takes_nearest(old);
    const Scalar own = unscaled_type(feed.get(in).voxel_type);
    const Scalar scalar = is_nearest || own == Scalar::float64 ? own : Scalar::float32;
    // Converting wide integers first gives the warning if float32 cannot hold them.
    const Scalar held = size_of(own) <= 2 ? own : scalar;
    SlabWindow window(feed, in, held);
    // The range has a slice to spare at each end, for rounding.
    const auto old_slices = [&](std::size_t first, std::size_t end) {
      const auto [least, most] = grid.old_range(2, first, end - 1);
      const auto within = [&](double index) {
        return static_cast<std::size_t>(clamp(index, 0.0, static_cast<double>(old.depth() - 1)));
      };
      return std::pair(within(least - 1), within(most + 2));
    };
    const std::size_t depth = grid.layout.depth();
    const Slab model(std::make_shared<VolumeLayout>(grid.layout), grid.layout.width(), {scalar});
    emit_slabs(feed, out, model, slab.slices_for(feed, grid.layout), [&](Slab& to) {
      const std::size_t z = to.first % depth;
      const auto [first, last] = old_slices(z, z + to.count);
      const OldSlices from =
          window.slices(to.first / depth * old.depth(), first, last, old_slices(z, depth).first);
      fill_slab(feed, from, held, grid.old_index, is_nearest, to);
    });
    // The reader checks a file's checksum only at its end.
    while (feed.next(in)) feed.keep_going();
  }

  template <class T>
  T outside_as(Scalar scalar) const {
    const double value = outside;
    T number{};
    convert_voxels(reinterpret_cast<const std::byte*>(&value), {Scalar::float64}, 1,
                   reinterpret_cast<std::byte*>(&number), scalar);
    if (std::is_integral_v<T> && static_cast<double>(number) != value) {
      throw Error("the voxels are " + name_of(scalar) + ", which cannot hold the value of outside");
    }
    return number;
  }

  void fill_slab(Feed& feed, const OldSlices& from, Scalar old_scalar, const Affine& old_index,
                 bool is_nearest, Slab& to) const {
    const Scalar scalar = to.voxel_type.scalar;
    visit(old_scalar, [&](auto zero) {
      using T = decltype(zero);
      using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
      if (is_nearest) {
        interpolate_slab(feed, from, old_index, NearestVoxel<T>(), outside_as<T>(scalar), to);
      } else if constexpr (sizeof(T) <= 2 || std::is_floating_point_v<T>) {
        interpolate_slab(feed, from, old_index, Trilinear<T, Real>(), outside_as<Real>(scalar), to);
      }
    });
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Resample>("resample", "Resample a volume to a spacing, or onto another's grid");
}

}  // namespace headrace::volume
