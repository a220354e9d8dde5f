// Finds a quantile of values on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace headrace::points {

/// Returns the value that this share of `values` lies below, or 0 if there are none.
inline double quantile_of(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

}  // namespace headrace::points
