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
  /// Returns how far below an edge a coordinate may lie, in cells, and still count as on it.
  /// Without this, rounding would put 0.3 into the cell that ends at 3 * 0.1.
  HEADRACE_ANYWHERE double slack_at(double cells) const {
    return headrace::min(1e-6 + fabs(cells) * rounding, 0.01);
  }

  /// Returns the number of the cell that holds an x or a y, counted from the origin.
  HEADRACE_ANYWHERE double cell_of(double coordinate) const {
    const double cells = coordinate / cell;
    return floor(cells + slack_at(cells));
  }

  HEADRACE_ANYWHERE std::size_t size() const { return columns * rows; }

  double cell = 1;
  double west = 0;  ///< The grid's west and north edges are given in cells from the origin.
  double north = 0;
  std::size_t columns = 0;
  std::size_t rows = 0;
  double rounding = 0x1p-50;  ///< This is the relative error of the points' coordinates.
};

/// Holds a height for each cell. The batch has one row for each row of the grid.
struct HEADRACE_API HeightRaster : Batch {
  static constexpr DataType type{"height raster", "Heights on a grid", Weight::bulky, &Batch::type,
                                 "terrain"};
  static constexpr float no_height = -9999;

  HeightRaster() = default;
  HeightRaster(const RasterGrid& its_grid, std::shared_ptr<const PointLayout> its_layout)
      : grid(its_grid), layout(std::move(its_layout)) {}

  /// An empty cell has the height `no_height`.
  auto heights() { return view<float>(0); }
  auto heights() const { return view<float>(0); }
  std::vector<std::size_t> row_bytes() const override { return {grid.columns * sizeof(float)}; }

  RasterGrid grid;
  /// The scan's layout gives the units and the coordinate system.
  std::shared_ptr<const PointLayout> layout;
};

/// Holds a height and a density for each cell.
struct HEADRACE_API Rasters : HeightRaster {
  static constexpr DataType type{"terrain rasters", "Height and density of a scan, on one grid",
                                 Weight::bulky, &HeightRaster::type, "terrain"};
  using HeightRaster::HeightRaster;

  /// A density is in points per square unit.
  auto densities() { return view<float>(1); }
  auto densities() const { return view<float>(1); }
  std::vector<std::size_t> row_bytes() const override {
    return {grid.columns * sizeof(float), grid.columns * sizeof(float)};
  }
};

}  // namespace headrace::terrain
