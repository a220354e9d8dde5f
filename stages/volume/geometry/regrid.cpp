#include "volume/geometry/regrid.hpp"

#include <deque>
#include <headrace/volume/conversion.hpp>
#include <memory>
#include <vector>

#include "volume/geometry/interpolation.hpp"
#include "volume/growing_memory.hpp"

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
    const std::size_t bytes = held_.front().buffers.front().size();
    require_more_memory(feed_, held_.size() * bytes, bytes);
  }

  Feed& feed_;
  const Input<Slab>& in_;
  Scalar scalar_;
  std::deque<Slab> held_;
};

template <class T>
T outside_as(double value, Scalar scalar) {
  T number{};
  convert_voxels(reinterpret_cast<const std::byte*>(&value), {Scalar::float64}, 1,
                 reinterpret_cast<std::byte*>(&number), scalar);
  if (std::is_integral_v<T> && static_cast<double>(number) != value) {
    throw Error("the voxels are " + name_of(scalar) + ", which cannot hold the value of outside");
  }
  return number;
}

void fill_slab(Feed& feed, const OldSlices& from, Scalar old_scalar, const Affine& old_index,
               const Sampling& sampling, Slab& to) {
  const Scalar scalar = to.voxel_type.scalar;
  visit(old_scalar, [&](auto zero) {
    using T = decltype(zero);
    using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
    if (sampling.is_nearest) {
      interpolate_slab(feed, from, old_index, NearestVoxel<T>(),
                       outside_as<T>(sampling.outside, scalar), to);
    } else if constexpr (sizeof(T) <= 2 || std::is_floating_point_v<T>) {
      interpolate_slab(feed, from, old_index, Trilinear<T, Real>(),
                       outside_as<Real>(sampling.outside, scalar), to);
    }
  });
}

}  // namespace

void regrid(Feed& feed, const Input<Slab>& in, const Output<Slab>& out, const NewGrid& grid,
            const Sampling& sampling, const SlabOption& slab) {
  const VolumeLayout old = *feed.get(in).layout;
  const Scalar own = unscaled_type(feed.get(in).voxel_type);
  const Scalar scalar = sampling.is_nearest || own == Scalar::float64 ? own : Scalar::float32;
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
    fill_slab(feed, from, held, grid.old_index, sampling, to);
  });
  // The reader checks a file's checksum only at its end.
  while (feed.next(in)) feed.keep_going();
}

}  // namespace headrace::volume
