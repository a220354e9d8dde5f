// Checks that slices stack into an evenly spaced grid, and says why if they do not.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>
#include <numbers>
#include <span>

#include "dicom_file.hpp"
#include "directions.hpp"

namespace headrace::dicom {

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

/// Returns how far rounding may have moved one frame relative to another, along each axis. It is
/// 0.1 mm where all coordinates are whole tenths, and likewise for hundredths. Coarser rounding
/// cannot be told from uneven spacing.
inline Vector rounding_of(std::span<const Frame> frames) {
  Vector rounding{};
  for (int axis = 0; axis < 3; ++axis) {
    for (const double unit : {0.01, 0.1}) {
      const auto is_whole = [&](const Frame& frame) {
        return std::abs(std::remainder(frame.position[axis], unit)) < 1e-4;
      };
      if (std::ranges::all_of(frames, is_whole)) rounding[axis] = unit;
    }
  }
  return rounding;
}

/// Returns the spacing of frames that are sorted along `normal`, or throws if it is uneven. A
/// position may be off by 2% of the spacing or by 0.01 mm, but not by more than 10%. It may also be
/// off by its rounding, unless a gap is so wide that a slice could be missing there.
inline double even_spacing(std::span<const Frame> frames, const Vector& normal,
                           const Files& files) {
  if (frames.size() == 1) return frames[0].spacing[2];
  const auto height = [&](std::size_t i) { return dot(frames[i].position, normal); };
  std::vector<double> gaps;
  for (std::size_t i = 1; i < frames.size(); ++i) gaps.push_back(height(i) - height(i - 1));
  const auto [smallest, largest] = std::ranges::minmax_element(gaps);
  const std::size_t widest = largest - gaps.begin();
  const std::string between =
      fmt::format("{} and {}", name_of(frames[widest], files), name_of(frames[widest + 1], files));
  const double mean = (height(gaps.size()) - height(0)) / static_cast<double>(gaps.size());
  const double rounding =
      dot(rounding_of(frames), {std::abs(normal[0]), std::abs(normal[1]), std::abs(normal[2])});
  const double tolerance = max(min(max(0.02 * mean, 0.011), 0.1 * mean),
                               *largest < 1.6 * *smallest ? 1.001 * rounding : 0);
  bool is_even = true;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    is_even =
        is_even && std::abs(height(i) - height(0) - static_cast<double>(i) * mean) <= tolerance;
  }
  if (is_even) return mean;
  const auto is_usual = [&, usual = *smallest](double gap) { return gap < 1.1 * usual + rounding; };
  const double steps = *largest / *smallest;
  if (steps > 1.9 && std::abs(steps - std::round(steps)) < 0.1 + 2 * rounding / *smallest &&
      2 * std::ranges::count_if(gaps, is_usual) >= std::ssize(gaps)) {
    throw Error(
        fmt::format("a slice is missing between {}: they are {:.4g} mm apart, and others {:.4g}",
                    between, *largest, *smallest));
  }
  throw Error(fmt::format("the slices' spacing is uneven, from {:.4g} mm to {:.4g} between {}",
                          *smallest, *largest, between));
}

/// Returns the step from one slice to the next. It leaves the normal if the gantry was tilted,
/// which shears the grid. `frames` holds one phase after another, each of `depth` frames sorted
/// along `normal`. Throws if they do not all lie evenly on one line.
inline Vector slice_step(std::span<const Frame> frames, std::size_t depth, const Vector& normal,
                         const Files& files) {
  const Frame& first = frames.front();
  const double spacing = even_spacing(frames.first(depth), normal, files);
  const double slack = 0.1 * min(first.spacing[0], first.spacing[1]) + 0.011;
  const double rounding = length_of(rounding_of(frames));
  const auto sideways = [&](const Frame& frame) {
    const Vector offset = difference(frame.position, first.position);
    return difference(offset, scaled(normal, dot(offset, normal)));
  };
  const auto is_off = [&](std::size_t i, const Vector& drift) {
    const auto slice = static_cast<double>(i % depth);
    // Headers round the directions too, and that error grows over the length of a scan.
    return length_of(difference(sideways(frames[i]), scaled(drift, slice))) >
           slack + rounding + 2e-4 * slice * spacing;
  };
  Vector drift{};
  if (is_off(depth - 1, drift)) {
    drift = scaled(sideways(frames[depth - 1]), 1 / static_cast<double>(depth - 1));
  }
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (is_off(i, drift)) {
      throw Error(
          fmt::format("the slices do not lie on one line, as {} shows", name_of(frames[i], files)));
    }
  }
  if (length_of(drift) > spacing) {
    throw Error(
        fmt::format("the slices are sheared by {:.3g} degrees, which is more than a gantry tilts",
                    std::atan2(length_of(drift), spacing) * 180 / std::numbers::pi));
  }
  return added(scaled(normal, spacing), drift);
}

}  // namespace headrace::dicom
