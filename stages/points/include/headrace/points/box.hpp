#pragma once

#include <array>
#include <cmath>
#include <headrace/portable.hpp>

namespace headrace::points {

template <std::size_t D>
using Point = std::array<double, D>;

template <std::size_t D>
HEADRACE_ANYWHERE constexpr Point<D> all_at(double value) {
  Point<D> point{};
  for (double& coordinate : point) coordinate = value;
  return point;
}

/// The sum of `gap(axis)` squared. Every distance is summed here, in one order, so rounding never
/// puts a box further away than a point inside it.
template <std::size_t D, class Gap>
HEADRACE_ANYWHERE double squared_length(Gap gap) {
  double sum = gap(0) * gap(0);
  for (std::size_t axis = 1; axis < D; ++axis) sum += gap(axis) * gap(axis);
  return sum;
}

template <std::size_t D>
HEADRACE_ANYWHERE double squared_distance(const Point<D>& a, const Point<D>& b) {
  return squared_length<D>([&](std::size_t axis) { return a[axis] - b[axis]; });
}

/// An empty box is infinitely far from everything.
template <std::size_t D>
struct BoxOf {
  HEADRACE_ANYWHERE void include(const BoxOf& other) {
    for (std::size_t axis = 0; axis < D; ++axis) {
      low[axis] = headrace::min(low[axis], other.low[axis]);
      high[axis] = headrace::max(high[axis], other.high[axis]);
    }
  }

  HEADRACE_ANYWHERE bool holds(const Point<D>& point) const {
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

  HEADRACE_ANYWHERE double squared_gap(const Point<D>& point) const {
    return squared_length<D>([&](std::size_t axis) {
      return point[axis] - headrace::min(headrace::max(point[axis], low[axis]), high[axis]);
    });
  }
  HEADRACE_ANYWHERE double squared_gap(const BoxOf& other) const {
    return squared_length<D>([&](std::size_t axis) {
      return headrace::max(
          headrace::max(low[axis] - other.high[axis], other.low[axis] - high[axis]), 0.0);
    });
  }
  /// Between the corners that lie furthest apart.
  HEADRACE_ANYWHERE double squared_reach(const BoxOf& other) const {
    return squared_length<D>([&](std::size_t axis) {
      return headrace::max(high[axis] - other.low[axis], other.high[axis] - low[axis]);
    });
  }

  Point<D> low = all_at<D>(HUGE_VAL);
  Point<D> high = all_at<D>(-HUGE_VAL);
};

using Box = BoxOf<3>;

}  // namespace headrace::points
