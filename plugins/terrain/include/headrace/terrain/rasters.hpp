// What the stages of terrain hand to each other.
#pragma once

#include <cmath>
#include <cstdint>
#include <headrace/points/layout.hpp>

namespace terrain {

using namespace headrace;

/// Square cells whose edges lie at whole multiples of their size. A cell owns its west and south
/// edges. Rows run from the north.
struct Grid {
  /// Of a point within the grid.
  HEADRACE_ANYWHERE std::size_t index_of(const Vector& point) const {
    const auto column = static_cast<std::size_t>(floor(point[0] / cell) - west);
    const auto row = static_cast<std::size_t>(north - 1 - floor(point[1] / cell));
    return row * columns + column;
  }

  double cell = 1;
  double west = 0;  ///< The outer edge, in cells.
  double north = 0;
  std::size_t columns = 0;
  std::size_t rows = 0;
};

/// A row for each of the grid's.
struct HEADRACE_API Rasters : Batch {
  static constexpr DataType type{"terrain rasters", "Height and density of a scan, on one grid",
                                 Weight::bulky, &Batch::type, "terrain"};
  static constexpr float no_height = -9999;

  Rasters() = default;
  Rasters(const Grid& its_grid, std::shared_ptr<const PointLayout> its_layout)
      : grid(its_grid), layout(std::move(its_layout)) {}

  auto heights() { return view<float>(0); }
  auto heights() const { return view<float>(0); }
  /// Points per square unit.
  auto densities() { return view<float>(1); }
  auto densities() const { return view<float>(1); }
  std::vector<std::size_t> row_bytes() const override {
    return {grid.columns * sizeof(float), grid.columns * sizeof(float)};
  }

  Grid grid;
  std::shared_ptr<const PointLayout> layout;  ///< The scan's, for its units and system.
};

}  // namespace terrain
