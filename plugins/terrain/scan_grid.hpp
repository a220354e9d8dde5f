// Makes grids that suit a scan's units and the precision of its coordinates.
#pragma once

#include <headrace/points/units.hpp>
#include <headrace/terrain/rasters.hpp>

#include "footprint.hpp"

namespace headrace::terrain {

using points::metre_in;

/// Returns a grid without cells, which `covering` then places.
inline RasterGrid lattice_for(const PointLayout& layout, double cell) {
  RasterGrid lattice{cell};
  if (layout.position()[0].scalar == Scalar::float32) lattice.rounding = 0x1p-23;
  return lattice;
}

inline double cells_along(const RasterGrid& lattice, const Box& box, int axis) {
  return lattice.cell_of(box.high[axis]) - lattice.cell_of(box.low[axis]) + 1;
}

/// Returns the cells of the lattice that a box meets.
inline RasterGrid covering(RasterGrid lattice, const Box& box) {
  lattice.west = lattice.cell_of(box.low[0]);
  lattice.north = lattice.cell_of(box.high[1]) + 1;
  lattice.columns = static_cast<std::size_t>(cells_along(lattice, box, 0));
  lattice.rows = static_cast<std::size_t>(cells_along(lattice, box, 1));
  return lattice;
}

}  // namespace headrace::terrain
