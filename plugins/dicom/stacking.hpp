// Whether slices stack into a straight, even grid, and if not, why.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "dicom_file.hpp"

namespace headrace::dicom {

using Files = std::vector<std::filesystem::path>;

inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline Vector times(const Vector& vector, double factor) {
  return {vector[0] * factor, vector[1] * factor, vector[2] * factor};
}

inline Vector normal_of(const Frame& frame) {
  const auto& [a, b] = frame.axes;
  const Vector cross = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                        a[0] * b[1] - a[1] * b[0]};
  if (!(std::abs(dot(cross, cross) - 1) < 0.02)) throw Error("the slices' orientation is broken");
  return times(cross, 1 / std::sqrt(dot(cross, cross)));
}

inline bool lie_alike(const Frame& a, const Frame& b) {
  for (int i = 0; i < 6; ++i) {
    if (std::abs(a.axes[i / 3][i % 3] - b.axes[i / 3][i % 3]) > 1e-3) return false;
  }
  return true;
}

inline std::string name_of(const Frame& frame, const Files& files) {
  return files[frame.file].filename().string() +
         (frame.index > 0 ? fmt::format(" (frame {})", frame.index + 1) : "");
}

/// Scanners put a picture or two that show where the slices lie into the series itself, across it,
/// and do not always mark them. Returns how many were dropped.
inline std::size_t drop_crosswise(std::vector<Frame>& frames) {
  constexpr std::size_t most_scouts = 3;
  const auto is_across = [](const Frame& a, const Frame& b) {
    return std::abs(dot(normal_of(a), normal_of(b))) < 0.7;
  };
  for (const Frame& each : std::span(frames).first(min(frames.size(), most_scouts + 1))) {
    const auto across = [model = each, is_across](const Frame& frame) {
      return is_across(model, frame);
    };
    const std::size_t count = std::ranges::count_if(frames, across);
    if (count <= most_scouts && 2 * count < frames.size()) return std::erase_if(frames, across);
  }
  return 0;
}

/// Of sorted frames. Headers round positions, so they may be off by 2% of it, or 0.01 mm.
inline double even_spacing(const std::vector<Frame>& frames, const Vector& normal,
                           const Files& files) {
  if (frames.size() == 1) return frames[0].spacing[2];
  const auto height = [&](std::size_t i) { return dot(frames[i].position, normal); };
  std::vector<double> gaps;
  for (std::size_t i = 1; i < frames.size(); ++i) gaps.push_back(height(i) - height(i - 1));
  const auto between = [&](auto gap) {
    const std::size_t i = gap - gaps.begin();
    return fmt::format("{} and {}", name_of(frames[i], files), name_of(frames[i + 1], files));
  };
  const auto [least, most] = std::ranges::minmax_element(gaps);
  if (*least < 1e-4) {
    throw Error(fmt::format("{} lie at one position; the series holds copies, or several phases",
                            between(least)));
  }
  const double mean = (height(gaps.size()) - height(0)) / static_cast<double>(gaps.size());
  const double slack = min(max(0.02 * mean, 0.011), 0.1 * mean);
  bool is_even = true;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    is_even = is_even && std::abs(height(i) - height(0) - static_cast<double>(i) * mean) <= slack;
  }
  if (is_even) return mean;
  const auto is_usual = [usual = *least](double gap) { return gap < 1.1 * usual; };
  const double steps = *most / *least;
  if (steps > 1.9 && std::abs(steps - std::round(steps)) < 0.1 &&
      2 * std::ranges::count_if(gaps, is_usual) >= std::ssize(gaps)) {
    throw Error(
        fmt::format("a slice is missing between {}: they are {:.4g} mm apart, and others {:.4g}",
                    between(most), *most, *least));
  }
  throw Error(fmt::format("the slices' spacing is uneven, from {:.4g} mm to {:.4g} between {}",
                          *least, *most, between(most)));
}

inline void require_straight(const std::vector<Frame>& frames, const Vector& normal,
                             const Files& files) {
  const Frame& first = frames.front();
  const auto drift_of = [&](const Frame& frame) {
    const auto along = [&](const Vector& axis) {
      return dot(frame.position, axis) - dot(first.position, axis);
    };
    const double aside = std::hypot(along(first.axes[0]), along(first.axes[1]));
    // Directions of few digits are a little off, which tells over the length of a scan.
    const bool is_off =
        aside > 0.1 * min(first.spacing[0], first.spacing[1]) + 0.011 + 2e-4 * along(normal);
    return is_off ? std::atan2(aside, along(normal)) * 180 / std::numbers::pi : 0;
  };
  if (drift_of(frames.back()) > 0) {
    throw Error(fmt::format(
        "the series has a gantry tilt of {:.3g} degrees; resample it to a straight grid first",
        drift_of(frames.back())));
  }
  for (const Frame& frame : frames) {
    if (drift_of(frame) > 0) {
      throw Error(fmt::format("{} lies to the side of the other slices", name_of(frame, files)));
    }
  }
}

}  // namespace headrace::dicom
