// Holds the lowest and the highest point of each cell of a grid, on the host.
#pragma once

#include "points/change/height_grid.hpp"
#include "points/download_each.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {

/// Heights are in cells of the finest grid. A range starts empty.
struct HeightRange {
  bool is_empty() const { return low > high; }
  void grow(const HeightRange& other) { *this = {min(low, other.low), max(high, other.high)}; }

  float low = HUGE_VALF;
  float high = -HUGE_VALF;
};

/// Names the cells from the first column and row to the last, which may lie outside a grid.
struct CellBox {
  CellBox widened(std::int64_t by) const { return {west - by, south - by, east + by, north + by}; }
  CellBox doubled() const { return {2 * west, 2 * south, 2 * east + 1, 2 * north + 1}; }
  CellBox within(const CellBox& other) const {
    return {max(west, other.west), max(south, other.south), min(east, other.east),
            min(north, other.north)};
  }
  void grow(const CellBox& other) {
    *this = {min(west, other.west), min(south, other.south), max(east, other.east),
             max(north, other.north)};
  }

  std::int64_t west;
  std::int64_t south;
  std::int64_t east;
  std::int64_t north;
};

struct HeightRanges {
  CellBox box_of(std::size_t index) const {
    const std::int64_t column = grid.column_of(index);
    const std::int64_t row = grid.row_of(index);
    return {column, row, column, row};
  }

  /// Calls `use` with the index of each cell of the box that both scans reach.
  template <class Use>
  void visit(const CellBox& box, Use use) const {
    const CellBox part = box.within(covered);
    for (std::int64_t row = part.south; row <= part.north; ++row) {
      for (std::int64_t column = part.west; column <= part.east; ++column) {
        use(grid.index(column, row));
      }
    }
  }

  /// Returns the ranges of cells that are twice as wide.
  HeightRanges halved(Context& context) const {
    HeightRanges coarse{grid.halved(),
                        {covered.west / 2, covered.south / 2, covered.east / 2, covered.north / 2},
                        2 * width,
                        std::vector<HeightRange>(cells.size() / 4)};
    context.split(coarse.cells.size(), 16384, [&](std::size_t i, std::size_t end) {
      for (; i < end; ++i) {
        visit(coarse.box_of(i).doubled(), [&](std::size_t at) { coarse.cells[i].grow(cells[at]); });
      }
    });
    return coarse;
  }

  CellGrid grid;
  CellBox covered;
  std::int64_t width;  ///< A cell is this many of the finest cells wide.
  std::vector<HeightRange> cells;
};

HEADRACE_ANYWHERE inline HeightRange range_of(const CellSums& cell) {
  const auto height = [](std::uint64_t stored) {
    const auto steps = static_cast<std::int64_t>(stored - CellSums::middle);
    return static_cast<float>(static_cast<double>(steps) / CellSums::steps_per_cell);
  };
  return cell.count > 0 ? HeightRange{height(cell.lowest), -height(cell.highest)} : HeightRange();
}

inline HeightRanges download_ranges(Context& context, const CellGrid& grid,
                                    const BoundingBox& covered, std::span<const CellSums> sums) {
  const auto cell_at = [&](double place, double first) {
    return std::llround(std::floor(place / grid.cell) - first);
  };
  auto cells = download_each<HeightRange>(
      context, sums.size(), [=] HEADRACE_ANYWHERE(std::size_t i) { return range_of(sums[i]); });
  return {grid,
          {cell_at(covered.low[0], grid.west), cell_at(covered.low[1], grid.south),
           cell_at(covered.high[0], grid.west), cell_at(covered.high[1], grid.south)},
          1,
          std::move(cells)};
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
