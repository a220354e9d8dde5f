// Formats a time for shot lists and reports.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <string>

namespace headrace::video {

/// Returns the time as HH:MM:SS.mmm.
inline std::string clock_time(double seconds) {
  const std::int64_t milliseconds = std::llround(seconds * 1000);
  return fmt::format("{:02}:{:02}:{:02}.{:03}", milliseconds / 3'600'000,
                     milliseconds / 60'000 % 60, milliseconds / 1000 % 60, milliseconds % 1000);
}

}  // namespace headrace::video
