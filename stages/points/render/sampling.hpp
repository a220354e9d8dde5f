// Fetches a sample of a cloud to the host.
#pragma once

#include "points/download_each.hpp"

namespace headrace::points {

/// Returns `measure(row)` for a sample of `rows`. In an octree's order, it spreads evenly over the
/// points.
template <class T, class Measure>
std::vector<T> sample_of(Context& context, std::span<const std::uint32_t> rows, Measure measure) {
  constexpr std::size_t most_samples = 16'384;
  const std::size_t count = min(rows.size(), most_samples);
  return download_each<T>(context, count, [=] HEADRACE_ANYWHERE(std::size_t i) {
    return measure(rows[(2 * i + 1) * rows.size() / (2 * count)]);
  });
}

}  // namespace headrace::points
