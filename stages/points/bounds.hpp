#pragma once

#include "points/box.hpp"

namespace headrace::points {

/// The box around those points that lie within `reach` of the cloud's middle on every axis.
Box bounds_within(Context& context, const PointCloud& cloud, double reach = HUGE_VAL);

}  // namespace headrace::points
