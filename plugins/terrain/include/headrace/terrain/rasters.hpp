// Defines the rasters that the terrain plugin's stages hand to each other.
#pragma once

#include <cmath>
#include <cstdint>
#include <headrace/batch.hpp>
#include <headrace/points/layout.hpp>
#include <memory>
#include <vector>

namespace headrace::terrain {

/// A grid of square cells, whose edges lie at whole multiples of their size. A cell includes its
/// west and south edges. Rows run from north to south.
struct RasterGrid {
  /// Returns the row-major index of the cell that holds a point. The point must lie within the
  /// grid.
  HEADRACE_ANYWHERE std::size_t index_of(const Vector& point) const {
    const auto column = static_cast<std::size_t>(floor(point[0] / cell) - west);
    const auto row = static_cast<std::size_t>(north - 1 - floor(point[1] / cell));
    return row * columns + column;
  }

  double cell = 1;
  double west = 0;  ///< The grid's west and north edges are given in cells from the origin.
  double north = 0;
  std::size_t columns = 0;
  std::size_t rows = 0;
};

/// Holds a height and a density for each cell. The batch has one row for each row of the grid.
struct HEADRACE_API Rasters : Batch {
  static constexpr DataType type{"terrain rasters", "Height and density of a scan, on one grid",
                                 Weight::bulky, &Batch::type, "terrain"};
  static constexpr float no_height = -9999;

  Rasters() = default;
  Rasters(const RasterGrid& its_grid, std::shared_ptr<const PointLayout> its_layout)
      : grid(its_grid), layout(std::move(its_layout)) {}

  /// An empty cell has the height `no_height`.
  auto heights() { return view<float>(0); }
  auto heights() const { return view<float>(0); }
  /// A density is in points per square unit.
  auto densities() { return view<float>(1); }
  auto densities() const { return view<float>(1); }
  std::vector<std::size_t> row_bytes() const override {
    return {grid.columns * sizeof(float), grid.columns * sizeof(float)};
  }

  RasterGrid grid;
  /// The scan's layout gives the units and the coordinate system.
  std::shared_ptr<const PointLayout> layout;
};

}  // namespace headrace::terrain
