// Interpolates a scan's height on a grid. Each cell holds the mean of its points, so the work for a
// cell is the same at any density. Grids of larger cells serve where the points are sparse.
#pragma once

#include <headrace/parallel.hpp>
#include <headrace/points/box.hpp>

#include "points/change/height_fit.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {

/// A grid whose cells start at whole multiples of their side. Places on it are in cells.
struct CellGrid {
  HEADRACE_ANYWHERE std::size_t count() const { return static_cast<std::size_t>(columns * rows); }
  HEADRACE_ANYWHERE bool has(std::int64_t column, std::int64_t row) const {
    return column >= 0 && column < columns && row >= 0 && row < rows;
  }
  HEADRACE_ANYWHERE std::size_t index(std::int64_t column, std::int64_t row) const {
    return static_cast<std::size_t>(row * columns + column);
  }
  HEADRACE_ANYWHERE std::int64_t column_of(std::size_t index) const {
    return static_cast<std::int64_t>(index) % columns;
  }
  HEADRACE_ANYWHERE std::int64_t row_of(std::size_t index) const {
    return static_cast<std::int64_t>(index) / columns;
  }
  CellGrid halved() const { return {2 * cell, west / 2, south / 2, columns / 2, rows / 2}; }

  double cell;
  double west;  ///< The first column is this many cells from the origin.
  double south;
  std::int64_t columns;
  std::int64_t rows;
};

/// Each level has cells twice as wide as the one before.
inline constexpr int height_levels = 4;
/// A fit takes the cells this far to each side.
inline constexpr int fit_reach = 2;

/// Returns a grid over the box in which every level has whole cells.
inline CellGrid grid_around(const BoundingBox& box, double cell) {
  constexpr double block = 1U << (height_levels - 1);
  const auto start = [&](double place) { return std::floor(place / cell / block) * block; };
  const auto size = [&](int axis) {
    return static_cast<std::int64_t>(start(box.high[axis]) + block - start(box.low[axis]));
  };
  return {cell, start(box.low[0]), start(box.low[1]), size(0), size(1)};
}

/// Sums are in integers, so that their order makes no difference. A negative sum wraps around.
struct CellSums {
  static constexpr double steps_per_cell = 1U << 14U;
  static constexpr std::uint64_t middle = std::uint64_t{1} << 62U;

  /// Returns how far the highest point is above the lowest, in cells.
  HEADRACE_ANYWHERE double range() const {
    return count > 0 ? static_cast<double>(2 * middle - highest - lowest) / steps_per_cell : 0;
  }

  std::uint64_t count = 0;
  std::array<std::uint64_t, 3> sums{};  ///< x and y count from the cell's corner.
  /// These are the least of `middle` + z and of `middle` - z.
  std::uint64_t lowest = UINT64_MAX;
  std::uint64_t highest = UINT64_MAX;
};

/// x and y count from the cell's corner, and all lengths are in cells of its level.
struct CellMean {
  Vector position{};
  double overhang = 0;  ///< The points reach this much further up and down than any slope explains.
  double points = 0;
};

struct Height {
  double height = NAN;
  float variance =
      0;            ///< This comes from the means' scatter about their plane, and from overhangs.
  float share = 0;  ///< The cell has this share of an independent mean, which is at most 1.
  bool is_beyond = false;  ///< There are enough means nearby, but all to one side.
};

/// Holds the mean position of each cell's points, on one level.
struct CellMeans {
  /// Interpolates at a place in cells of this level. The height is NaN unless there are enough
  /// means around the place. `is_beyond` says that a finer level has found the place to lie outside
  /// its means.
  HEADRACE_ANYWHERE Height at(double x, double y, bool is_beyond) const {
    constexpr double least_cells = 8;
    constexpr double widest_gap = 1.5;
    // The edge of an evenly covered half plane is this many deviations from its mean, squared. A
    // place that is beyond an edge once must be well inside, or each level would widen the outline.
    const double most_off_centre = is_beyond ? 0.75 : 3;
    constexpr double nearest = 0.02;  // This keeps a mean's weight finite.
    const auto column = static_cast<std::int64_t>(x);
    const auto row = static_cast<std::int64_t>(y);
    const double least_points = is_coarse ? least_points_around(column, row) : 1;
    Scatter even;
    Scatter weighted;
    double base = 0;
    double gap = HUGE_VAL;
    double overhangs = 0;
    for (std::int64_t r = row - fit_reach; r <= row + fit_reach; ++r) {
      for (std::int64_t c = column - fit_reach; c <= column + fit_reach; ++c) {
        if (!grid.has(c, r)) continue;
        const auto& [mean, overhang, points] = means[grid.index(c, r)];
        if (points < least_points) continue;
        if (even.count == 0) base = mean[2];
        const Vector offset{static_cast<double>(c) - x + mean[0],
                            static_cast<double>(r) - y + mean[1], mean[2] - base};
        const double squared = offset[0] * offset[0] + offset[1] * offset[1];
        gap = headrace::min(gap, squared);
        even.add(offset);
        overhangs += overhang * overhang;
        weighted.add(offset, 1 / ((squared + nearest) * (squared + nearest)));
      }
    }
    if (even.count < least_cells || gap > widest_gap * widest_gap) return {.is_beyond = is_beyond};
    const HeightFit all = fit_heights(even, 1e-4);
    if (all.off_centre > most_off_centre) return {.is_beyond = true};
    constexpr double window = (2 * fit_reach + 1) * (2 * fit_reach + 1);
    return {(base + fit_heights(weighted, 1e-6).height) * grid.cell,
            static_cast<float>((all.variance + overhangs / even.count) * grid.cell * grid.cell),
            static_cast<float>(even.count / window)};
  }

  /// Returns 2 among well-filled cells and 1 elsewhere, so that one stray beyond the edge of a scan
  /// does not stretch the ground out to itself.
  HEADRACE_ANYWHERE double least_points_around(std::int64_t column, std::int64_t row) const {
    constexpr double well_filled = 16;
    double surplus = 0;
    for (std::int64_t r = row - fit_reach; r <= row + fit_reach; ++r) {
      for (std::int64_t c = column - fit_reach; c <= column + fit_reach; ++c) {
        const double points = grid.has(c, r) ? means[grid.index(c, r)].points : 0;
        surplus += points > 0 ? (points >= well_filled ? 1 : -1) : 0;
      }
    }
    return surplus > 0 ? 2 : 1;
  }

  CellGrid grid;
  const CellMean* means;
  bool is_coarse;
};

inline void add_points(Context& context, std::span<const Vector> points, const CellGrid grid,
                       std::span<CellSums> cells) {
  constexpr double steps = CellSums::steps_per_cell;
  constexpr double most_cells_high = 0x1p30;
  const auto add_point = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const Vector place{points[i][0] / grid.cell - grid.west, points[i][1] / grid.cell - grid.south,
                       points[i][2] / grid.cell};
    const Vector corner{floor(place[0]), floor(place[1]), 0};
    if (!(corner[0] >= 0 && corner[0] < static_cast<double>(grid.columns) && corner[1] >= 0 &&
          corner[1] < static_cast<double>(grid.rows) && fabs(place[2]) < most_cells_high)) {
      return;
    }
    CellSums& cell = cells[grid.index(static_cast<std::int64_t>(corner[0]),
                                      static_cast<std::int64_t>(corner[1]))];
    atomic_add(cell.count, 1);
    for (int axis = 0; axis < 3; ++axis) {
      const auto value =
          static_cast<std::int64_t>(floor((place[axis] - corner[axis]) * steps + 0.5));
      atomic_add(cell.sums[axis], static_cast<std::uint64_t>(value));
      if (axis < 2) continue;
      atomic_min(cell.lowest, CellSums::middle + static_cast<std::uint64_t>(value));
      atomic_min(cell.highest, CellSums::middle - static_cast<std::uint64_t>(value));
    }
  };
  for_each(context, points.size(), add_point, 16384);
}

/// Returns the `CellSums` of each cell.
inline Buffer sums_of(Context& context, std::span<const Vector> points, const CellGrid& grid) {
  Buffer sums = context.buffer<CellSums>(grid.count());
  fill(context, sums.as<CellSums>(), CellSums());
  add_points(context, points, grid, sums.as<CellSums>());
  return sums;
}

/// Returns a `CellMean` for each cell of a level.
inline Buffer means_of(Context& context, const CellGrid grid, std::span<const CellSums> cells,
                       const CellGrid level) {
  constexpr double steps = CellSums::steps_per_cell;
  constexpr double steepest = 3;  // Ground rises by at most this many cells within one.
  const std::int64_t width = grid.columns / level.columns;
  Buffer buffer = context.buffer<CellMean>(level.count());
  const auto means = buffer.as<CellMean>();
  const auto average = [=] HEADRACE_ANYWHERE(std::size_t i) {
    Vector sum{};
    double count = 0;
    double overhang = 0;
    for (std::int64_t r = 0; r < width; ++r) {
      for (std::int64_t c = 0; c < width; ++c) {
        const CellSums& cell =
            cells[grid.index(level.column_of(i) * width + c, level.row_of(i) * width + r)];
        const Vector corner{static_cast<double>(c), static_cast<double>(r), 0};
        const auto points = static_cast<double>(cell.count);
        for (int axis = 0; axis < 3; ++axis) {
          sum[axis] += static_cast<double>(static_cast<std::int64_t>(cell.sums[axis])) / steps +
                       corner[axis] * points;
        }
        count += points;
        overhang = headrace::max(overhang, cell.range() - steepest);
      }
    }
    const double divisor = count * static_cast<double>(width);
    means[i] = count > 0 ? CellMean{{sum[0] / divisor, sum[1] / divisor, sum[2] / divisor},
                                    overhang / static_cast<double>(width),
                                    count}
                         : CellMean();
  };
  for_each(context, means.size(), average, 4096 / (width * width));
  return buffer;
}

/// Returns the part of a cell that lies within a box, in cells of the grid. It may be empty.
HEADRACE_ANYWHERE inline BoundingBoxN<2> part_within(const CellGrid& grid, std::size_t index,
                                                     const BoundingBox& box) {
  const PointN<2> corner{static_cast<double>(grid.column_of(index)),
                         static_cast<double>(grid.row_of(index))};
  const PointN<2> origin{grid.west, grid.south};
  BoundingBoxN<2> part;
  for (int axis = 0; axis < 2; ++axis) {
    part.low[axis] = headrace::max(corner[axis], box.low[axis] / grid.cell - origin[axis]);
    part.high[axis] = headrace::min(corner[axis] + 1, box.high[axis] / grid.cell - origin[axis]);
  }
  return part;
}

HEADRACE_ANYWHERE inline double area_of(const BoundingBoxN<2>& part) {
  return headrace::max(part.high[0] - part.low[0], 0.0) *
         headrace::max(part.high[1] - part.low[1], 0.0);
}

/// Returns a `Height` for the middle of the part of each cell that lies within `covered`.
inline Buffer heights_of(Context& context, Buffer sums, const CellGrid grid,
                         const BoundingBox covered) {
  Buffer buffer = context.buffer<Height>(grid.count());
  const auto heights = buffer.as<Height>();
  fill(context, heights, Height());
  CellGrid coarse = grid;
  for (int number = 0; number < height_levels; ++number, coarse = coarse.halved()) {
    const Buffer means = means_of(context, grid, sums.as<CellSums>(), coarse);
    const CellMeans level{coarse, means.as<CellMean>().data(), number > 0};
    const double width = 1U << number;
    const auto interpolate = [=] HEADRACE_ANYWHERE(std::size_t i) {
      if (!std::isnan(heights[i].height)) return;
      const BoundingBoxN<2> part = part_within(grid, i, covered);
      if (area_of(part) == 0) return;
      heights[i] = level.at((part.low[0] + part.high[0]) / (2 * width),
                            (part.low[1] + part.high[1]) / (2 * width), heights[i].is_beyond);
      heights[i].share /= static_cast<float>(width * width);
    };
    for_each(context, heights.size(), interpolate, 1024);
  }
  return buffer;
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
