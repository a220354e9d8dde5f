// What all histograms share.
#pragma once

#include <cmath>
#include <headrace/error.hpp>
#include <sstream>

namespace headrace::points {

/// The next number that is 1, 2 or 5 times a power of ten.
inline double round_up(double least) {
  const double exponent = std::floor(std::log10(least));
  const double power = std::pow(10, std::abs(exponent));
  const auto scaled = [&](double factor) { return exponent < 0 ? factor / power : factor * power; };
  for (const double factor : {1, 2, 5}) {
    if (scaled(factor) >= least) return scaled(factor);
  }
  return scaled(10);
}

/// For about 100 bins.
inline double usual_bin_width(double range) { return range > 0 ? round_up(range / 150) : 1; }

/// How many bins it takes to hold `what` from `low` to `high`, if that is within the limit.
inline std::uint32_t count_bins(const std::string& what, double low, double high, double width) {
  // The bin that only holds `high` itself does not count against the limit.
  if (!(std::ceil(high / width) - std::floor(low / width) <= 1e6)) {
    std::ostringstream message;
    message << what << " from " << low << " to " << high << " in bins of " << width
            << " takes more than the limit of a million bins; give a larger bin_width";
    throw Error(message.str());
  }
  return static_cast<std::uint32_t>(std::floor(high / width) - std::floor(low / width)) + 1;
}

}  // namespace headrace::points
