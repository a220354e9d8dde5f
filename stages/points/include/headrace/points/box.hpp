// Defines points and axis-aligned boxes in D dimensions, and their distances on either device.
#pragma once

#include <array>
#include <cmath>
#include <headrace/portable.hpp>

namespace headrace::points {

template <std::size_t D>
using PointN = std::array<double, D>;

/// Returns the point that has `value` on every axis.
template <std::size_t D>
HEADRACE_ANYWHERE constexpr PointN<D> uniform_point(double value) {
  PointN<D> point{};
  for (double& coordinate : point) coordinate = value;
  return point;
}

/// Returns the sum over all axes of `gap(axis)` squared. Every distance is summed here, in one
/// order, so rounding never puts a box further away than a point inside it.
template <std::size_t D, class Gap>
HEADRACE_ANYWHERE double squared_length(Gap gap) {
  double sum = gap(0) * gap(0);
  for (std::size_t axis = 1; axis < D; ++axis) sum += gap(axis) * gap(axis);
  return sum;
}

template <std::size_t D>
HEADRACE_ANYWHERE double squared_distance(const PointN<D>& a, const PointN<D>& b) {
  return squared_length<D>([&](std::size_t axis) { return a[axis] - b[axis]; });
}

/// An axis-aligned box. It starts empty, and an empty box is infinitely far from everything.
template <std::size_t D>
struct BoundingBoxN {
  /// Enlarges the box to cover `other` too. Pass `{point, point}` for a single point.
  HEADRACE_ANYWHERE void grow(const BoundingBoxN& other) {
    for (std::size_t axis = 0; axis < D; ++axis) {
      low[axis] = headrace::min(low[axis], other.low[axis]);
      high[axis] = headrace::max(high[axis], other.high[axis]);
    }
  }

  /// Returns whether the point is inside the box or on one of its faces.
  HEADRACE_ANYWHERE bool contains(const PointN<D>& point) const {
    for (std::size_t axis = 0; axis < D; ++axis) {
      if (!(point[axis] >= low[axis] && point[axis] <= high[axis])) return false;
    }
    return true;
  }

  HEADRACE_ANYWHERE double longest_side() const {
    double side = 0;
    for (std::size_t axis = 0; axis < D; ++axis) side = headrace::max(side, high[axis] - low[axis]);
    return side;
  }

  /// These two return the squared distance between the nearest places, which is 0 for an overlap.
  HEADRACE_ANYWHERE double squared_min_distance(const PointN<D>& point) const {
    return squared_length<D>([&](std::size_t axis) {
      return point[axis] - headrace::min(headrace::max(point[axis], low[axis]), high[axis]);
    });
  }
  HEADRACE_ANYWHERE double squared_min_distance(const BoundingBoxN& other) const {
    return squared_length<D>([&](std::size_t axis) {
      return headrace::max(
          headrace::max(low[axis] - other.high[axis], other.low[axis] - high[axis]), 0.0);
    });
  }
  /// Returns the squared distance between the two boxes' corners that lie furthest apart.
  HEADRACE_ANYWHERE double squared_max_distance(const BoundingBoxN& other) const {
    return squared_length<D>([&](std::size_t axis) {
      return headrace::max(high[axis] - other.low[axis], other.high[axis] - low[axis]);
    });
  }

  PointN<D> low = uniform_point<D>(HUGE_VAL);
  PointN<D> high = uniform_point<D>(-HUGE_VAL);
};

using BoundingBox = BoundingBoxN<3>;

}  // namespace headrace::points
