// Checks that two scans can be compared, and gives the positions to compare.
#pragma once

#include <headrace/points/crs.hpp>
#include <headrace/points/usable.hpp>

namespace headrace::points {
inline namespace HEADRACE_PASS {

/// By default, a point's counterpart is looked for this far sideways. A tile's margin must be as
/// wide.
inline constexpr double most_sideways_metres = 10;

struct Epochs {
  MeasuredPositions later;
  MeasuredPositions earlier;  ///< This is the reference. Only a tile's may have no usable point.
};

/// A scan that says nothing of its coordinates is taken to be in those of the other scan.
inline MeasuredPositions measured_beside(Context& context, const PointCloud& cloud,
                                         const PointLayout& other) {
  const PointLayout& own = *cloud.layout;
  const bool is_silent =
      own.coordinate_system.empty() && own.height_units.empty() && own.height_factor == 1;
  return measured_positions(context, cloud, (is_silent ? other : own).height_factor);
}

/// Returns the layout of whichever scan states the units of x and y.
inline const PointLayout& layout_with_units(const PointCloud& cloud, const PointCloud& reference) {
  const bool is_silent = cloud.layout->units == "unknown" && reference.layout;
  return *(is_silent ? reference : cloud).layout;
}

/// `cloud` has points. Throws an `Error` if the two differ in their coordinate systems, or if the
/// reference has no usable point. A tile may lie beyond the reference, so that is no error there.
inline Epochs epochs_of(Context& context, const PointCloud& cloud, const PointCloud& reference) {
  const bool is_tile = context.work_item().tile.has_value();
  if (reference.count == 0) {
    if (!is_tile) throw Error("the reference holds no points");
    return {measured_positions(context, cloud), {}};
  }
  require_same_crs(context, cloud, reference, "the reference");
  Epochs epochs{measured_beside(context, cloud, *reference.layout),
                measured_beside(context, reference, *cloud.layout)};
  if (epochs.earlier.usable == 0 && !is_tile) {
    throw Error("all points of the reference are noise or withheld");
  }
  return epochs;
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
