// Checks that slices stack into a straight, evenly spaced grid, and says why if they do not.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>
#include <numbers>
#include <span>

#include "dicom_file.hpp"

namespace headrace::dicom {

using Files = std::vector<std::filesystem::path>;

inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline Vector scaled(const Vector& vector, double factor) {
  return {vector[0] * factor, vector[1] * factor, vector[2] * factor};
}

inline Vector normal_of(const Frame& frame) {
  const auto& [a, b] = frame.axes;
  const Vector cross = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                        a[0] * b[1] - a[1] * b[0]};
  if (!(std::abs(dot(cross, cross) - 1) < 0.02)) throw Error("the slices' orientation is broken");
  return scaled(cross, 1 / std::sqrt(dot(cross, cross)));
}

inline bool have_same_orientation(const Frame& a, const Frame& b) {
  for (int i = 0; i < 6; ++i) {
    if (std::abs(a.axes[i / 3][i % 3] - b.axes[i / 3][i % 3]) > 1e-3) return false;
  }
  return true;
}

inline std::string name_of(const Frame& frame, const Files& files) {
  return files[frame.file].filename().string() +
         (frame.index > 0 ? fmt::format(" (frame {})", frame.index + 1) : "");
}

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

/// Returns the spacing of frames that are sorted along `normal`, or throws if it is uneven. Headers
/// round positions, so one may be off by 2% of the spacing or by 0.01 mm, but never by more than
/// 10%.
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
  const auto [smallest, largest] = std::ranges::minmax_element(gaps);
  if (*smallest < 1e-4) {
    throw Error(fmt::format("{} lie at one position; the series holds copies, or several phases",
                            between(smallest)));
  }
  const double mean = (height(gaps.size()) - height(0)) / static_cast<double>(gaps.size());
  const double tolerance = min(max(0.02 * mean, 0.011), 0.1 * mean);
  bool is_even = true;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    is_even =
        is_even && std::abs(height(i) - height(0) - static_cast<double>(i) * mean) <= tolerance;
  }
  if (is_even) return mean;
  const auto is_usual = [usual = *smallest](double gap) { return gap < 1.1 * usual; };
  const double steps = *largest / *smallest;
  if (steps > 1.9 && std::abs(steps - std::round(steps)) < 0.1 &&
      2 * std::ranges::count_if(gaps, is_usual) >= std::ssize(gaps)) {
    throw Error(
        fmt::format("a slice is missing between {}: they are {:.4g} mm apart, and others {:.4g}",
                    between(largest), *largest, *smallest));
  }
  throw Error(fmt::format("the slices' spacing is uneven, from {:.4g} mm to {:.4g} between {}",
                          *smallest, *largest, between(largest)));
}

/// Throws if a slice is shifted sideways from the first, as it is when the gantry was tilted.
inline void require_no_tilt(const std::vector<Frame>& frames, const Vector& normal,
                            const Files& files) {
  const Frame& first = frames.front();
  const auto tilt_degrees = [&](const Frame& frame) {
    const auto along = [&](const Vector& axis) {
      return dot(frame.position, axis) - dot(first.position, axis);
    };
    const double shift = std::hypot(along(first.axes[0]), along(first.axes[1]));
    // Headers round the directions too, and that error grows over the length of a scan.
    const bool is_off =
        shift > 0.1 * min(first.spacing[0], first.spacing[1]) + 0.011 + 2e-4 * along(normal);
    return is_off ? std::atan2(shift, along(normal)) * 180 / std::numbers::pi : 0;
  };
  if (tilt_degrees(frames.back()) > 0) {
    throw Error(fmt::format(
        "the series has a gantry tilt of {:.3g} degrees; resample it to a straight grid first",
        tilt_degrees(frames.back())));
  }
  for (const Frame& frame : frames) {
    if (tilt_degrees(frame) > 0) {
      throw Error(fmt::format("{} lies to the side of the other slices", name_of(frame, files)));
    }
  }
}

}  // namespace headrace::dicom
