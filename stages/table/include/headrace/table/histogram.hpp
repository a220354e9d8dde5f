// Writes a histogram whose bins have equal widths as CSV.
#pragma once

#include <cmath>
#include <cstdint>
#include <headrace/portable.hpp>
#include <iosfwd>
#include <span>
#include <string_view>

namespace headrace {

/// `counts[i]` is the number of values with floor(value / bin_width) = first_bin + i.
struct HistogramBins {
  std::span<const std::uint64_t> counts{};
  double bin_width = 1;
  double first_bin = 0;
  double upper_limit = HUGE_VAL;  ///< No value above this was counted, so the last bin ends here.
};

/// Writes one line for each bin. The columns are named "from", "to" and the value of `counted`,
/// such as "voxels".
HEADRACE_API void write_histogram_csv(std::ostream& out, std::string_view counted,
                                      const HistogramBins& bins);

}  // namespace headrace
