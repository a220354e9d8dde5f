// Gives the length of a metre in a scan's units, for defaults that are stated in metres.
#pragma once

#include <headrace/points/layout.hpp>

namespace headrace::points {

/// Returns how many units of x and y a metre is, or `if_unknown` if the layout states no units. For
/// degrees, the metre lies along the equator.
HEADRACE_API double metre_in(const PointLayout& layout, double if_unknown = 1);

}  // namespace headrace::points
