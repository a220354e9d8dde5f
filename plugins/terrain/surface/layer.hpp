// Holds one value for each cell of a grid while a stage works, and loops over such cells.
#pragma once

#include <headrace/parallel.hpp>
#include <headrace/terrain/rasters.hpp>
#include <limits>

namespace headrace::terrain {

/// Heights are clamped to this, so that they fit a float and their sums fit 64 bits.
inline constexpr double most_height = 1e9;

/// This is the height of an empty cell. It is lower than any other, so a maximum passes over it.
inline constexpr float unknown = -std::numeric_limits<float>::infinity();

HEADRACE_ANYWHERE inline bool is_known(float height) { return height > unknown; }

/// Returns a grid with `cells` more cells on every side.
inline RasterGrid padded(RasterGrid grid, int cells) {
  grid.west -= cells;
  grid.north += cells;
  grid.columns += 2 * static_cast<std::size_t>(cells);
  grid.rows += 2 * static_cast<std::size_t>(cells);
  return grid;
}

/// Says where in a grid a point lies.
struct Place {
  bool is_inside = false;
  std::size_t index = 0;
  /// These are the point's offsets from the middle of its cell, in cells. Like the rows, y runs
  /// southwards.
  float x = 0;
  float y = 0;
};

/// Returns the cell that holds a point, with the place within it. The point may lie outside the
/// grid.
HEADRACE_ANYWHERE inline Place place_of(const RasterGrid& grid, const Vector& point) {
  const auto columns = static_cast<int>(grid.columns);
  const auto rows = static_cast<int>(grid.rows);
  const double x = point[0] / grid.cell;
  const double y = point[1] / grid.cell;
  const double east = x + grid.slack_at(x) - grid.west;
  const double north = y + grid.slack_at(y) - (grid.north - rows);
  if (!(east >= 0 && east < columns && north >= 0 && north < rows)) return {};
  const auto column = static_cast<int>(east);
  const auto from_south = static_cast<int>(north);
  return {true, (rows - 1 - from_south) * grid.columns + column,
          static_cast<float>(x - (grid.west + column + 0.5)),
          static_cast<float>(grid.north - rows + from_south + 0.5 - y)};
}

/// Gives a kernel the cells of a layer by column and row.
template <class T>
struct Cells {
  HEADRACE_ANYWHERE T& operator()(int x, int y) const { return first[y * stride + x]; }
  HEADRACE_ANYWHERE T& operator[](std::size_t index) const { return first[index]; }
  HEADRACE_ANYWHERE bool has(int x, int y) const {
    return x >= 0 && x < columns && y >= 0 && y < rows;
  }

  T* first;
  std::ptrdiff_t stride;
  int columns;
  int rows;
};

/// Unlike scratch memory, a layer's memory is given back when the layer is destroyed.
template <class T>
class Layer {
 public:
  /// The cells are not initialised.
  Layer(Context& context, const RasterGrid& grid)
      : grid_(grid), buffer_(context.buffer<T>(grid.size())) {}
  Layer(Context& context, const RasterGrid& grid, T value) : Layer(context, grid) {
    fill(context, std::span(cells().first, grid.size()), value);
  }

  const RasterGrid& grid() const { return grid_; }
  Cells<T> cells() const { return part(grid_); }

  /// Returns the cells of a grid that lies within the layer's own.
  Cells<T> part(const RasterGrid& inner) const {
    const auto stride = static_cast<std::ptrdiff_t>(grid_.columns);
    const auto left = static_cast<std::ptrdiff_t>(inner.west - grid_.west);
    const auto top = static_cast<std::ptrdiff_t>(grid_.north - inner.north);
    return {Buffer(buffer_).as<T>().data() + top * stride + left, stride,
            static_cast<int>(inner.columns), static_cast<int>(inner.rows)};
  }

 private:
  RasterGrid grid_;
  Buffer buffer_;
};

/// Calls `body(x, y, index)` for each cell of a grid, as `for_each` does.
template <class Body>
void for_each_cell(Context& context, const RasterGrid& grid, Body body) {
  const std::size_t columns = grid.columns;
#if HEADRACE_ON_CUDA
  for_each(context, grid.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    body(static_cast<int>(i % columns), static_cast<int>(i / columns), i);
  });
#else
  const auto whole_row = [=](std::size_t y) {
    for (std::size_t x = 0; x < columns; ++x) {
      body(static_cast<int>(x), static_cast<int>(y), y * columns + x);
    }
  };
  for_each(context, grid.rows, whole_row, divide_up<std::size_t>(1U << 13U, columns));
#endif
}

}  // namespace headrace::terrain
