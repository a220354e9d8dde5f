#pragma once

#include <headrace/headrace.hpp>

namespace headrace::points {

/// The rows of `Coordinates`, or a cloud's positions, on the stage's device.
struct PointSet {
  PointSet(std::span<const double> its_values, int its_dimensions)
      : values(its_values.data()),
        count(its_values.size() / its_dimensions),
        dimensions(its_dimensions) {}
  PointSet(const Coordinates& table) : PointSet(table.values(), table.dimensions) {}
  PointSet(const PointCloud& cloud) : PointSet(cloud.buffers.at(1).as<double>(), 3) {}

  /// What a tree over them takes, at the peak of sorting.
  std::size_t tree_bytes() const { return count * (dimensions <= 3 ? 72 : 128); }

  const double* values;
  std::size_t count;
  int dimensions;
};

/// The greatest number whose square root is at most `distance`.
inline double squared_limit(double distance) {
  double squared = min(distance * distance * (1 + 0x1p-50), std::numeric_limits<double>::max());
  while (std::sqrt(squared) > distance) squared = std::nextafter(squared, 0);
  return squared;
}

}  // namespace headrace::points
