// Keeps, of each cubic voxel, the one point that is nearest to its centre. Voxels start at whole
// multiples of their edge, so neighbouring tiles agree.
//   thin: {use: points.thin, from: cloud, with: {voxel: 0.05}}
#include <bit>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/box.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/editing.hpp>

using namespace headrace;
using namespace headrace::points;

namespace {

struct Voxels {
  HEADRACE_ANYWHERE double index(std::size_t row, int axis) const {
    return floor(points[row][axis] / edge);
  }
  HEADRACE_ANYWHERE bool share_voxel(std::size_t a, std::size_t b) const {
    return index(a, 0) == index(b, 0) && index(a, 1) == index(b, 1) && index(a, 2) == index(b, 2);
  }
  /// Returns the point's squared distance from its voxel's centre, in units of the edge.
  HEADRACE_ANYWHERE double off_centre(std::size_t row) const {
    return squared_length<3>(
        [&](int axis) { return points[row][axis] / edge - index(row, axis) - 0.5; });
  }

  std::span<const Vector> points;
  double edge;
};

/// Returns the rows, sorted by voxel. The axes share one 64-bit key if they fit, and otherwise take
/// several sorts.
std::span<std::uint32_t> sorted_rows(Context& context, const Voxels voxels) {
  const std::size_t count = voxels.points.size();
  const auto rows = context.scratch<std::uint32_t>(count);
  const auto keys = context.scratch<std::uint64_t>(count);
  const auto indices = context.scratch<double>(count);
  for_each(context, count,
           [=] HEADRACE_ANYWHERE(std::size_t i) { rows[i] = static_cast<std::uint32_t>(i); });
  int used = 0;
  for (int axis = 0; axis < 3; ++axis) {
    for_each(context, count,
             [=] HEADRACE_ANYWHERE(std::size_t i) { indices[i] = voxels.index(i, axis); });
    const double least = context.read(reduce<double>(context, indices, Reduction::least));
    const double most = context.read(reduce<double>(context, indices, Reduction::most));
    if (!(max(most, -least) < 0x1p52)) {
      throw Error("the voxel is finer than the coordinates; give a larger one");
    }
    const int bits =
        max(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(most - least))), 1);
    if (used + bits > 64) sort(context, keys, rows, std::exchange(used, 0));
    for_each(context, count, [=] HEADRACE_ANYWHERE(std::size_t i) {
      keys[i] = (used > 0 ? keys[i] : 0) | static_cast<std::uint64_t>(indices[rows[i]] - least)
                                               << used;
    });
    used += bits;
  }
  sort(context, keys, rows, used);
  return rows;
}

PointCloud one_per_voxel(Context& context, const PointCloud& cloud, double edge) {
  const Voxels voxels{cloud.positions(), edge};
  const auto rows = sorted_rows(context, voxels);
  const auto marks = filled<std::uint8_t>(context, rows.size(), 0);
  for_each(context, rows.size(), [=] HEADRACE_ANYWHERE(std::size_t first) {
    if (first > 0 && voxels.share_voxel(rows[first - 1], rows[first])) return;
    std::uint32_t best = rows[first];
    for (std::size_t i = first + 1; i < rows.size() && voxels.share_voxel(rows[i], best); ++i) {
      if (voxels.off_centre(rows[i]) < voxels.off_centre(best)) best = rows[i];
    }
    marks[best] = 1;
  });
  return filter_points(context, cloud,
                       [=] HEADRACE_ANYWHERE(std::size_t row) { return marks[row] != 0; });
}

struct Thin : Stage {
  Input<PointCloud> in{this, "cloud"};
  Output<PointCloud> out{this, "cloud"};
  Option<double> voxel{this, "voxel", 0, "A voxel's edge, in the file's units; 0 keeps every point",
                       at_least(0)};

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    if (cloud.count == 0 || *voxel == 0) return context.put(out, cloud);
    require_linear_units(cloud);
    PointCloud thinned = one_per_voxel(context, cloud, voxel);
    thinned.summary.spacing = max(cloud.summary.spacing, *voxel);
    context.put(out, std::move(thinned));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) { registry.add<Thin>("thin", "Keep one point of each voxel"); }
