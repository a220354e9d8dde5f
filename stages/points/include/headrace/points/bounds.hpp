#pragma once

#include <headrace/points/box.hpp>
#include <headrace/points/cloud.hpp>

namespace headrace::points::inline HEADRACE_PASS {

/// The box around those points that lie within `reach` of the cloud's middle on every axis.
HEADRACE_API Box bounds_within(Context& context, const PointCloud& cloud, double reach = HUGE_VAL);

}  // namespace headrace::points::inline HEADRACE_PASS
