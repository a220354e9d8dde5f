// Recognises scout images by their orientation.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "directions.hpp"

namespace headrace::dicom {

/// Removes scout images that are not marked as such, and returns their number. Scanners add a few
/// to the series itself to show where the slices lie. They are recognised by lying across the
/// slices.
inline std::size_t drop_unmarked_scouts(std::vector<Frame>& frames) {
  constexpr std::size_t max_scouts = 3;
  const auto is_across = [](const Frame& a, const Frame& b) {
    return std::abs(dot(normal_of(a), normal_of(b))) < 0.7;
  };
  for (const Frame& each : std::span(frames).first(min(frames.size(), max_scouts + 1))) {
    const auto across = [reference = each, is_across](const Frame& frame) {
      return is_across(reference, frame);
    };
    const std::size_t count = std::ranges::count_if(frames, across);
    if (count <= max_scouts && 2 * count < frames.size()) return std::erase_if(frames, across);
  }
  return 0;
}

}  // namespace headrace::dicom
