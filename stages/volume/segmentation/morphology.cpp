// Dilates, erodes, opens or closes a volume with a ball. Dilation takes the greatest voxel within
// the ball, and erosion the least, so both work on masks and on grey values. Voxels outside the
// volume and NaN are ignored, so a result is NaN only if its whole ball is.
//   solid: {use: volume.close, from: bone, with: {radius: 2}}
#include <algorithm>
#include <cmath>
#include <headrace/plugin.hpp>
#include <headrace/volume/conversion.hpp>
#include <limits>
#include <vector>

#include "volume/slab_size.hpp"
#include "volume/voxel_lengths.hpp"
#include "volume/voxel_loops.hpp"

namespace headrace::volume {
namespace {

constexpr int max_radius = 50;

/// One row of the ball lies `y` and `z` from its centre, and reaches `reach` voxels each way along
/// x.
struct BallRow {
  int reach;
  int y;
  int z;
};

/// Returns the rows of an ellipsoid with these radii in voxels, the longest first.
std::vector<BallRow> ball_rows(const Vector& radii) {
  // The allowance keeps a voxel that lies exactly on the surface, in spite of rounding.
  const auto whole = [](double length) { return static_cast<int>(length + 1e-4); };
  const auto share = [&](int offset, int axis) {
    return offset == 0 ? 0 : std::pow(offset / radii[axis], 2);
  };
  std::vector<BallRow> rows;
  for (int z = -whole(radii[2]); z <= whole(radii[2]); ++z) {
    for (int y = -whole(radii[1]); y <= whole(radii[1]); ++y) {
      const double rest = 1 + 1e-6 - share(y, 1) - share(z, 2);
      if (rest >= 0) rows.push_back({static_cast<int>(radii[0] * std::sqrt(rest)), y, z});
    }
  }
  std::ranges::stable_sort(rows, std::greater(), &BallRow::reach);
  return rows;
}

/// Fills `to` from the slices of `from`, which must have all that lie within the ball's reach.
///
/// Each row of the result takes in the ball's rows from the longest to the shortest, and is widened
/// by one voxel each time that their reach falls. So the work follows the ball's area, and not its
/// volume.
template <class T, bool is_dilation>
void take_extremes(Context& context, const Slab& from, std::span<const BallRow> ball, Slab& to) {
  using Limits = std::numeric_limits<T>;
  const T neutral = Limits::has_quiet_NaN ? Limits::quiet_NaN()
                                          : (is_dilation ? Limits::lowest() : Limits::max());
  const T* voxels = from.numbers<T>().data();
  T* result = to.numbers<T>().data();
  T* spare = context.scratch<T>(to.numbers<T>().size()).data();
  const auto width = static_cast<int>(to.layout->width());
  const auto height = static_cast<int>(to.layout->height());
  const auto slices = static_cast<int>(from.count);
  const auto skipped = static_cast<int>(to.first - from.first);
  const std::size_t pitch = from.pitch;
  const auto fill_row = [=] HEADRACE_ANYWHERE(std::size_t row, Team team) {
    const auto better = [](T held, T other) {
      return (is_dilation ? other > held : other < held) || is_nan(held) ? other : held;
    };
    T* own = result + row * width;
    T* copy = spare + row * width;
    team.each(width, [=](int x) { own[x] = neutral; });
    std::size_t next = 0;
    for (int reach = ball[0].reach; reach >= 0; --reach) {
      for (; next < ball.size() && ball[next].reach == reach; ++next) {
        const int y = static_cast<int>(row % height) + ball[next].y;
        const int z = static_cast<int>(row / height) + skipped + ball[next].z;
        if (y < 0 || y >= height || z < 0 || z >= slices) continue;
        const T* other = voxels + (static_cast<std::size_t>(z) * height + y) * pitch;
        team.each(width, [=](int x) { own[x] = better(own[x], other[x]); });
      }
      if (reach == 0) break;
      team.each(width - 1, [=](int x) { copy[x] = better(own[x], own[x + 1]); });
      team.each(width - 1, [=](int x) { own[x + 1] = better(own[x + 1], copy[x]); });
      team.each(width - 1, [=](int x) { own[x] = better(own[x], copy[x]); });
    }
  };
  for_each_row(context, to.count * height, width * ball.size(), fill_row);
}

/// Each entry of `dilations` is one step, which dilates if it is true and otherwise erodes.
template <bool... dilations>
struct Morphology : TakesAnyVoxels<> {
  Input<Slab> in{this, "slices", Need::neighbours};
  Output<Slab> out{this, "slices"};
  OptionalNumber radius{this, "radius",
                        "The ball's radius in voxels; 1 if neither it nor radius_mm is given",
                        between(0, max_radius)};
  OptionalNumber radius_mm{this, "radius_mm", "The ball's radius in millimetres", at_least(0)};

  double cpu_seconds(Workloads work) const override {
    return 0.3e-9 * sizeof...(dilations) * std::pow((*radius).value_or(1) + 1, 2) *
           work[0].elements;
  }

  void start(Context& /*context*/) const override { require_one_unit(radius, radius_mm); }

  std::vector<BallRow> ball_for(const VolumeLayout& layout) const {
    return ball_rows(voxels_along_axes(radius, radius_mm, layout));
  }
  static std::size_t slices_reached(const std::vector<BallRow>& ball) {
    return std::ranges::max(ball, {}, &BallRow::z).z;
  }

  Margin margin(const Batch& sample) const override {
    const std::size_t slices =
        sizeof...(dilations) * slices_reached(ball_for(*static_cast<const Slab&>(sample).layout));
    return {slices, slices};
  }

  /// Returns the range of slices that lie within `reach` of a slab, and in the same volume.
  static std::pair<std::size_t, std::size_t> widened(const Slab& slab, std::size_t reach) {
    const std::size_t z = slab.first % slab.layout->depth();
    return {slab.first - min(reach, z),
            slab.first + min(slab.count + reach, slab.layout->depth() - z)};
  }

  /// Returns the slab joined with its margins.
  Slab with_margins(Context& context) const {
    const Slab& own = context.get(in);
    const auto [first, end] = widened(own, margin(own).before);
    std::vector<Item> parts;
    std::size_t slices = 0;
    for (const Slab* part : {context.before(in), &own, context.after(in)}) {
      if (part == nullptr) continue;
      const std::size_t from = max(first, part->first);
      const std::size_t to = min(end, part->first + part->count);
      if (from >= to) continue;
      parts.push_back(Item::of(*part).slice(from - part->first, to - from));
      slices += to - from;
    }
    if (slices != end - first) throw_missing_slices();
    return static_cast<const Slab&>(*context.concatenate(parts).batch);
  }

  void process(Context& context) const override {
    const Slab& own = context.get(in);
    const Scalar scalar = unscaled_type(own.voxel_type);
    const std::vector<BallRow> rows = ball_for(*own.layout);
    const std::span<const BallRow> ball = context.upload(std::span(rows));
    Slab slab = converted(context, with_margins(context), scalar);
    std::size_t steps_left = sizeof...(dilations);
    for (const bool is_dilation : {dilations...}) {
      const auto [first, end] = widened(own, --steps_left * slices_reached(rows));
      auto next =
          context.allocate<Slab>(end - first, own.layout, own.layout->width(), VoxelType{scalar});
      next.first = first;
      visit(scalar, [&](auto zero) {
        using T = decltype(zero);
        (is_dilation ? take_extremes<T, true> : take_extremes<T, false>)(context, slab, ball, next);
      });
      slab = std::move(next);
    }
    context.put(out, std::move(slab));
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Morphology<true>>("dilate", "Take the greatest voxel within a ball");
  registry.add<Morphology<false>>("erode", "Take the least voxel within a ball");
  registry.add<Morphology<false, true>>("open", "Erode and then dilate, which removes specks");
  registry.add<Morphology<true, false>>("close", "Dilate and then erode, which fills gaps");
}

}  // namespace headrace::volume
