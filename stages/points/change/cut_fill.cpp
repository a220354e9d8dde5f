// Finds how far the ground has risen or sunk since a reference scan, on a grid, and sums the
// volumes of cut and fill over the zones in which that is more than noise.
//   volumes: {use: points.cut_fill, from: {cloud: cloud, reference: earlier}, with: {cell: 0.5}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/bounds.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/rounding.hpp>

#include "points/change/epochs.hpp"
#include "points/change/height_change.hpp"
#include "points/change/stray_clusters.hpp"
#include "points/change/zones.hpp"
#include "points/ordered_sum.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

/// A cell's result depends on the points within this many cells.
constexpr int cells_reached =
    ((fit_reach + 1) << (height_levels - 1)) + window_reaches.back() + zone_widening + 3;
/// A grid has at most this many cells, which take about 150 bytes each.
constexpr double most_cells = 0x1p28;

BoundingBox common_part(const BoundingBox& a, const BoundingBox& b) {
  BoundingBox common;
  for (int axis = 0; axis < 3; ++axis) {
    common.low[axis] = max(a.low[axis], b.low[axis]);
    common.high[axis] = min(a.high[axis], b.high[axis]);
  }
  return common;
}

bool has_area(const BoundingBox& box) {
  return box.low[0] < box.high[0] && box.low[1] < box.high[1];
}

/// Returns the box around a scan without its strays, such as points at (0, 0, 0). A tripod scan has
/// few points far out, so the limit is well beyond the radius of its sample.
BoundingBox body_of(Context& context, const PointCloud& cloud, const MeasuredPositions& measured) {
  constexpr double radii = 10;
  const CloudSummary& summary = cloud.summary;
  if (summary.radius == 0) return bounding_box(context, measured.positions());
  return bounding_box(context, measured.positions(),
                      in_horizontal_units(summary.middle, cloud.layout->height_factor),
                      radii * summary.radius);
}

void warn_of_strays(Context& context, std::span<const Vector> points, const BoundingBox body) {
  const auto is_stray = [=] HEADRACE_ANYWHERE(std::size_t row) -> std::array<double, 1> {
    return {std::isnan(points[row][0]) || body.contains(points[row]) ? 0.0 : 1.0};
  };
  const auto strays =
      static_cast<std::uint64_t>(ordered_sum<1>(context, points.size(), is_stray)[0]);
  if (strays == 0) return;
  context.warn("stray_points", "points far from the rest were left out of the volumes and the map",
               strays);
}

/// Returns the next of ten round lengths to a decade. Steps of 1, 2 and 5 alone could make a cell
/// over twice as wide as it need be.
double round_up_cell(double least) {
  const double coarse = round_up_125(least);
  for (const double percent : {50, 64, 80}) {
    if (coarse * percent / 100 >= least) return coarse * percent / 100;
  }
  return coarse;
}

/// A cell holds a few points of the denser scan, unless the sparser one would then be out of reach
/// or the cells would outnumber the points.
double default_cell(const PointCloud& cloud, const PointCloud& reference, const Epochs& epochs,
                    const BoundingBox& box) {
  const double dense = min(cloud.summary.spacing, reference.summary.spacing);
  const double sparse = max(cloud.summary.spacing, reference.summary.spacing);
  const double points = static_cast<double>(max(epochs.later.usable, epochs.earlier.usable));
  const double cells = min(points / 2, most_cells / 2);
  const double area = (box.high[0] - box.low[0]) * (box.high[1] - box.low[1]);
  const double length = max(box.high[0] - box.low[0], box.high[1] - box.low[1]);
  return round_up_cell(
      std::max({1.5 * dense, sparse / 2, std::sqrt(area / cells), length / cells}));
}

/// Returns the cells of `grid` that meet the box.
CellGrid cells_meeting(const CellGrid& grid, const BoundingBox& box) {
  const auto first = [&](int axis) { return std::floor(box.low[axis] / grid.cell); };
  const auto size = [&](int axis) {
    return max<std::int64_t>(std::llround(std::ceil(box.high[axis] / grid.cell) - first(axis)), 1);
  };
  return {grid.cell, first(0), first(1), size(0), size(1)};
}

/// Returns the parts of `own` that count in the volumes, on the device.
std::span<const BoundingBox> counted_parts(Context& context, const BoundingBox& own) {
  std::vector<BoundingBox> parts = {own};
  if (const std::optional<Tile>& tile = context.work_item().tile) {
    parts.clear();
    for (const Region& part : tile->share) {
      parts.push_back(common_part(own, {part.least, part.most}));
    }
    std::erase_if(parts, std::not_fn(has_area));
  }
  return parts.empty() ? std::span<const BoundingBox>()
                       : context.upload(std::span<const BoundingBox>(parts));
}

/// Returns the rises and the volumes within `own`, which lies within the grid.
HeightChange change_within(Context& context, const CellGrid grid, const BoundingBox own,
                           const Difference* differences, const std::int8_t* zones) {
  const CellGrid shown = cells_meeting(grid, own);
  auto change = context.allocate<HeightChange>(1, shown.columns, shown.rows);
  const auto cells = change.cells();
  const auto first_column = static_cast<std::int64_t>(shown.west - grid.west);
  const auto first_row = static_cast<std::int64_t>(shown.south - grid.south);
  const float none = NAN;
  const auto parts = counted_parts(context, own);
  const auto term = [=] HEADRACE_ANYWHERE(std::size_t i) -> std::array<double, 5> {
    const std::size_t at =
        grid.index(first_column + shown.column_of(i), first_row + shown.row_of(i));
    const float rise = differences[at].rise;
    cells[i] = std::isnan(rise) ? none : (zones[at] != 0 ? rise : 0);
    if (std::isnan(rise)) return {};
    double area = 0;
    for (const BoundingBox& part : parts) {
      area += area_of(part_within(grid, at, part)) * grid.cell * grid.cell;
    }
    const double cut_area = zones[at] < 0 ? area : 0;
    const double fill_area = zones[at] > 0 ? area : 0;
    return {-rise * cut_area, rise * fill_area, area, cut_area, fill_area};
  };
  // Within a zone, rises of either sign are summed, so that their noise cancels.
  const auto sums = ordered_sum<5>(context, shown.count(), term);
  change.cut = max(0.0, sums[0]);
  change.fill = max(0.0, sums[1]);
  change.area = sums[2];
  change.cut_area = sums[3];
  change.fill_area = sums[4];
  change.cell = grid.cell;
  change.west = shown.west * grid.cell;
  change.south = shown.south * grid.cell;
  return change;
}

/// Returns a `Difference` for each cell.
Buffer differences_between(Context& context, const Epochs& epochs, const CellGrid& grid,
                           const BoundingBox& covered) {
  Buffer later = sums_of(context, epochs.later.positions(), grid);
  Buffer earlier = sums_of(context, epochs.earlier.positions(), grid);
  remove_stray_clusters(context, grid, covered, {later.as<CellSums>(), earlier.as<CellSums>()});
  const Buffer after = heights_of(context, std::move(later), grid, covered);
  const Buffer before = heights_of(context, std::move(earlier), grid, covered);
  return differences_of(context, after.as<Height>(), before.as<Height>(), grid.cell);
}

HeightChange no_overlap(Context& context) {
  auto change = context.allocate<HeightChange>(1);
  fill(context, change.cells(), NAN);
  return change;
}

struct CutFill : Stage {
  Input<PointCloud> in{this, "cloud"};
  Input<PointCloud> reference_in{this, "reference"};
  Output<HeightChange> out{this, "change"};
  OptionalNumber cell{
      this, "cell",
      "The side of the cells that volumes are summed over; by default it follows the density",
      above(0)};
  Option<double> registration_error{this, "registration_error", 0,
                                    "How well the two scans are aligned, as a standard deviation; "
                                    "less than twice this is no change",
                                    at_least(0)};

  std::optional<std::vector<std::string>> attributes_read() const override {
    return points::usability_attributes();
  }

  double cpu_seconds(Workloads work) const override {
    return 150e-9 * (work[0].rows + work[1].rows);
  }

  double reach(double resolution, double /*metre*/) const override {
    return cells_reached * (*cell).value_or(resolution);
  }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    const PointCloud& reference = context.get(reference_in);
    HeightChange change =
        cloud.count > 0 ? compare(context, cloud, reference) : no_overlap(context);
    change.registration_error = registration_error;
    if (cloud.layout) change.units = layout_with_units(cloud, reference).units;
    context.put(out, std::move(change));
  }

  HeightChange compare(Context& context, const PointCloud& cloud,
                       const PointCloud& reference) const {
    const Epochs epochs = epochs_of(context, cloud, reference);
    if (epochs.later.usable == 0 || epochs.earlier.usable == 0) return no_overlap(context);
    const BoundingBox body = body_of(context, cloud, epochs.later);
    warn_of_strays(context, epochs.later.positions().first(cloud.own_count()), body);
    const BoundingBox covered = common_part(body, body_of(context, reference, epochs.earlier));
    BoundingBox own = covered;
    const std::optional<Tile>& tile = context.work_item().tile;
    if (tile) own = common_part(covered, {tile->area.least, tile->area.most});
    if (!has_area(own)) return no_overlap(context);
    const double side = *cell  ? **cell
                        : tile ? tile->resolution
                               : default_cell(cloud, reference, epochs, covered);
    const CellGrid grid = checked_grid(context, covered, side);
    Buffer differences = differences_between(context, epochs, grid, covered);
    const auto zones = find_zones(context, grid, differences.as<Difference>(), registration_error);
    return change_within(context, grid, own, differences.as<Difference>().data(), zones.data());
  }

  static CellGrid checked_grid(Context& context, const BoundingBox& box, double side) {
    constexpr double block = 1U << height_levels;
    constexpr std::size_t bytes_per_cell = 2 * sizeof(CellSums) + sizeof(CellMean) + sizeof(Height);
    const auto cells_along = [&](int axis) {
      return (box.high[axis] - box.low[axis]) / side + block;
    };
    if (!(cells_along(0) * cells_along(1) <= most_cells)) {
      throw Error("the grid for the volumes would have over 268 million cells; give a larger cell");
    }
    const CellGrid grid = grid_around(box, side);
    context.require_memory(grid.count() * bytes_per_cell);
    return grid;
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<CutFill>("cut_fill",
                        "Sum the volumes that have been cut and filled since a reference", 3);
}
