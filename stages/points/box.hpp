#pragma once

#include <headrace/headrace.hpp>

namespace headrace::points {

struct Box {
  HEADRACE_ANYWHERE void include(const Box& other) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = headrace::min(low[axis], other.low[axis]);
      high[axis] = headrace::max(high[axis], other.high[axis]);
    }
  }

  /// Rounding never makes it more than that of a point inside, which is summed in the same order.
  HEADRACE_ANYWHERE double squared_distance(const Vector& point) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double gap =
          point[axis] - headrace::min(headrace::max(point[axis], low[axis]), high[axis]);
      sum += gap * gap;
    }
    return sum;
  }

  Vector low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Vector high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
};

}  // namespace headrace::points
