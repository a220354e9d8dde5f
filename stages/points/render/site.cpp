// Finds the extent of a scan's main body, and whether it is an interior.
#include "points/render/site.hpp"

#include <headrace/points/bounds.hpp>
#include <headrace/points/units.hpp>
#include <headrace/points/usable.hpp>
#include <map>

#include "points/render/sampling.hpp"

namespace headrace::points {
namespace {

/// It takes this many samples to judge whether a surface is smooth.
constexpr std::size_t fewest_on_top = 6;

Vector centroid_of(std::span<const Vector> points) {
  Vector sum{};
  for (const Vector& point : points) {
    for (int axis = 0; axis < 3; ++axis) sum[axis] += point[axis];
  }
  for (double& coordinate : sum) coordinate /= static_cast<double>(points.size());
  return sum;
}

/// Returns the root mean square of the heights above the plane that fits the points best.
double roughness_of(std::span<const Vector> points) {
  const Vector mean = centroid_of(points);
  const auto moment = [&](int a, int b) {
    double sum = 0;
    for (const Vector& point : points) sum += (point[a] - mean[a]) * (point[b] - mean[b]);
    return sum;
  };
  const double xx = moment(0, 0);
  const double xy = moment(0, 1);
  const double yy = moment(1, 1);
  const double xz = moment(0, 2);
  const double yz = moment(1, 2);
  const double determinant = xx * yy - xy * xy;
  const double explained = determinant > 1e-9 * xx * yy
                               ? (yy * xz * xz - 2 * xy * xz * yz + xx * yz * yz) / determinant
                               : 0;
  return std::sqrt(max(moment(2, 2) - explained, 0.0) / static_cast<double>(points.size() - 3));
}

/// Returns whether the top of a column of samples is a ceiling. A ceiling is smooth, unlike a
/// canopy, and has points right below it, unlike a roof that was scanned from the air. The samples
/// ascend. `width` is the column's, and `rise` is the whole scan's.
bool has_ceiling(std::span<const Vector> column, double width, double rise) {
  const auto count_below = [&](double drop) -> std::size_t {
    return std::ranges::count_if(
        column, [&](const Vector& point) { return point[2] < column.back()[2] - drop; });
  };
  const auto top = column.subspan(count_below(rise / 8));
  const auto below = column.first(count_below(rise / 3));
  if (top.size() < fewest_on_top || below.empty()) return false;
  return roughness_of(top) < rise / 80 &&
         squared_length<2>([a = centroid_of(top), b = centroid_of(below)](std::size_t axis) {
           return a[axis] - b[axis];
         }) < width * width / 9;
}

using SampleColumn = std::vector<Vector>;

/// Sorts samples into upright columns, each from the bottom up. Those with few samples are dropped.
std::vector<SampleColumn> columns_of(std::vector<Vector> samples, double width) {
  std::ranges::stable_sort(samples, {}, [](const Vector& point) { return point[2]; });
  std::map<std::pair<double, double>, SampleColumn> cells;
  for (const Vector& point : samples) {
    cells[{std::floor(point[0] / width), std::floor(point[1] / width)}].push_back(point);
  }
  std::vector<SampleColumn> columns;
  for (auto& [place, column] : cells) {
    if (column.size() > fewest_on_top) columns.push_back(std::move(column));
  }
  return columns;
}

/// A scan is an interior if a ceiling is seen in some places, and little of it is open to the sky.
std::optional<Range> storey_of(const std::vector<Vector>& samples) {
  constexpr double most_columns = 400;
  constexpr double least_with_ceiling = 0.1;
  constexpr double most_open = 0.4;
  const double rise = extent_of(samples, 2);
  const double width =
      max(rise / 5, std::sqrt(extent_of(samples, 0) * extent_of(samples, 1) / most_columns));
  if (!(rise > 0) || width > 2 * rise) return {};
  const std::vector<SampleColumn> columns = columns_of(samples, width);
  std::vector<Vector> floors;
  std::vector<Vector> ceilings;
  for (const SampleColumn& column : columns) {
    if (!has_ceiling(column, width, rise)) continue;
    floors.push_back(column.front());
    ceilings.push_back(column.back());
  }
  const auto share = [&](auto count) {
    return static_cast<double>(count) / static_cast<double>(columns.size());
  };
  if (ceilings.empty()) return {};
  // Furniture hides the floor in many columns.
  const Range storey{trimmed_axis(floors, 0.2, 2).low, trimmed_axis(ceilings, 0.5, 2).low};
  const auto open = std::ranges::count_if(columns, [&](const SampleColumn& column) {
    return column.back()[2] < (storey.low + storey.high) / 2;
  });
  if (share(ceilings.size()) < least_with_ceiling || share(open) > most_open) return {};
  return storey;
}

}  // namespace

double StoreyLevel::in(const Range& storey, const PointLayout& layout) const {
  // A storey that seems taller than this is not in the units that were assumed.
  constexpr double tallest_metres = 60;
  const double metre = metre_in(layout);
  const double clear = storey.high - storey.low;
  const double rise =
      clear < tallest_metres * metre ? min(share * clear, metres * metre) : share * clear;
  return (storey.low + rise) / layout.height_factor;
}

Site site_of(Context& context, const PointCloud& cloud, const Octree& tree) {
  const auto own = tree.positions().first(cloud.own_count());
  const Vector middle = in_horizontal_units(cloud.summary.middle, tree.height_factor);
  const double reach = 3 * cloud.summary.radius;
  Site site;
  site.samples =
      sample_of<Vector>(context, tree.order().first(tree.order().size() - tree.strays),
                        [=] HEADRACE_ANYWHERE(std::uint32_t row) -> Vector {
                          return row < own.size() ? own[row] : uniform_point<3>(HUGE_VAL);
                        });
  std::erase_if(site.samples, [&](const Vector& point) {
    return !(squared_distance<3>(point, middle) <= reach * reach);
  });
  if (site.samples.empty()) return {{middle}, {middle, middle}, {}};
  site.box = bounding_box(context, own, middle, reach);
  for (int axis = 0; axis < 2; ++axis) {
    // Returns through windows, and the far fringe of a tripod scan, would shrink the rest.
    const auto [low, high] = trimmed_axis(site.samples, 0.002, axis);
    site.box.low[axis] = max(site.box.low[axis], low - (high - low) / 8);
    site.box.high[axis] = min(site.box.high[axis], high + (high - low) / 8);
  }
  if (!context.work_item().tile) site.storey = storey_of(site.samples);
  return site;
}

}  // namespace headrace::points
