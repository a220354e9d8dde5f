// Estimates a cloud's `CloudSummary` from a small sample of its points.
#pragma once

#include <algorithm>
#include <cmath>
#include <headrace/points/box.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/points/units.hpp>
#include <headrace/points/usable.hpp>
#include <numbers>

#include "points/quantile.hpp"

namespace headrace::points {

struct Sample {
  Vector position;
  float brightest;
  float intensity;
};

template <class Measure>
double quantile(std::span<const Sample> samples, double share, Measure measure) {
  std::vector<double> values;
  for (const Sample& sample : samples) {
    const double value = measure(sample);
    if (!std::isnan(value)) values.push_back(value);
  }
  return quantile_of(std::move(values), share);
}

/// Estimates the point spacing. Scans are surfaces, so the density follows from the area of the
/// disc that holds a sample's nearest neighbours. The samples are this `share` of the points.
inline double spacing_of(std::span<const Sample> samples, double share) {
  constexpr std::size_t others = 4;
  const double disc = quantile(samples, 0.5, [&](const Sample& sample) -> double {
    std::array<double, others> nearest{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};
    for (const Sample& other : samples) {
      const double squared = squared_distance<3>(other.position, sample.position);
      if (squared == 0 || squared >= nearest.back()) continue;
      nearest.back() = squared;
      std::ranges::sort(nearest);
    }
    return nearest.back() < HUGE_VAL ? std::numbers::pi * nearest.back() : NAN;
  });
  return disc > 0 ? std::sqrt(disc / others * share) : 1;
}

/// Returns a place at eye height above the ground near the middle, but no higher than halfway up a
/// small cloud.
inline Vector standpoint_of(std::span<const Sample> samples, const CloudSummary& summary,
                            double metre) {
  const auto away = [&](const Sample& sample) {
    return std::hypot(sample.position[0] - summary.middle[0],
                      sample.position[1] - summary.middle[1]);
  };
  const double near = quantile(samples, 0.25, away);
  const double lowest = quantile(samples, 0.05, [&](const Sample& sample) {
    return away(sample) <= near ? sample.position[2] : NAN;
  });
  // On a slope the ground underfoot is higher than that. What is far higher is a roof or a ceiling.
  const auto is_low = [&](const Sample& sample) { return sample.position[2] <= lowest + near / 2; };
  const double underfoot = quantile(
      samples, 0.005, [&](const Sample& sample) { return is_low(sample) ? away(sample) : NAN; });
  const double ground = quantile(samples, 0.5, [&](const Sample& sample) {
    return is_low(sample) && away(sample) <= underfoot ? sample.position[2] : NAN;
  });
  const double eye_height = min(1.6 * metre, max((summary.height.high - ground) / 2, near));
  return {summary.middle[0], summary.middle[1], ground + eye_height};
}

inline Vector middle_of(std::span<const Sample> samples) {
  Vector middle{};
  for (int axis = 0; axis < 3; ++axis) {
    middle[axis] =
        quantile(samples, 0.5, [&](const Sample& sample) { return sample.position[axis]; });
  }
  return middle;
}

/// Keeps the samples of the cloud's main body. A position that is repeated, as 0,0,0 is for missing
/// returns, counts once. The body grows from the sample nearest to the middle until a wide gap.
inline void drop_far_clusters(std::vector<Sample>& samples) {
  constexpr double gap = 20;
  constexpr std::size_t least_body = 8;
  std::ranges::stable_sort(samples, {}, &Sample::position);
  samples.erase(std::ranges::unique(samples, {}, &Sample::position).begin(), samples.end());
  Vector seed = middle_of(samples);
  const auto away = [&](const Sample& sample) {
    return squared_distance<3>(sample.position, seed);
  };
  seed = std::ranges::min(samples, {}, away).position;
  std::ranges::stable_sort(samples, {}, away);
  for (std::size_t i = max(samples.size() / 4, least_body); i < samples.size(); ++i) {
    if (away(samples[i]) > gap * gap * away(samples[i - 1])) return samples.resize(i);
  }
}

/// `samples` stand for this many `points`, and there is at least one.
inline CloudSummary summarise(std::vector<Sample> samples, std::size_t points,
                              const PointLayout& layout) {
  const double share = static_cast<double>(samples.size()) / static_cast<double>(points);
  const double factor = layout.height_factor;
  for (Sample& sample : samples) sample.position = in_horizontal_units(sample.position, factor);
  drop_far_clusters(samples);
  CloudSummary summary;
  summary.middle = middle_of(samples);
  summary.radius = std::sqrt(quantile(samples, 1, [&](const Sample& sample) {
    return squared_distance<3>(sample.position, summary.middle);
  }));
  const auto most_of = [&](auto measure) {
    return Range{quantile(samples, 0.02, measure), quantile(samples, 0.98, measure)};
  };
  summary.height = most_of([](const Sample& sample) { return sample.position[2]; });
  summary.intensity = most_of([](const Sample& sample) { return sample.intensity; });
  summary.brightest = quantile(samples, 1, [](const Sample& sample) { return sample.brightest; });
  summary.spacing = spacing_of(samples, share);
  summary.standpoint = standpoint_of(samples, summary, metre_in(layout));
  for (double* z :
       {&summary.middle[2], &summary.standpoint[2], &summary.height.low, &summary.height.high}) {
    *z /= factor;
  }
  return summary;
}

}  // namespace headrace::points
