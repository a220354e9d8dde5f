// The weights with which the transition detectors score a candidate.
//
// A raw score is the sum of each feature times its weight, plus a bias. It is 0 where a transition
// is as likely as none. The weights are rounded from logistic fits to real shots that were spliced
// and damaged in many ways. `Features` defines the features.
#pragma once

#include <cmath>

namespace headrace::video {

/// Maps a raw score to the range from 0 to 1. The result ranks transitions, and is no probability.
inline double score_of(double raw_score) { return 1 / (1 + std::exp(-raw_score / 4)); }

/// A cut from one frame to the next.
namespace hard_cut_weights {
/// Weighs the change that remains when a flash would be over.
inline constexpr double lasting_change = 45;
/// Weighs the mean change of the steps before and after the cut, which fast action raises.
inline constexpr double neighbouring_change = -17;
/// Weighs the logarithm of the difference in tones, after it is capped and the offset is added.
inline constexpr double log_tone = 1.6;
inline constexpr double tone_cap = 40;
inline constexpr double tone_offset = 0.5;
inline constexpr double bias = -27.2;
}  // namespace hard_cut_weights

/// A cut with one or two mixed frames in it.
namespace mixed_cut_weights {
/// Weighs the change that remains when a flash would be over.
inline constexpr double lasting_change = 26;
/// Weighs the mixed frame's distance from the average of the old and new pictures.
inline constexpr double off_blend = -28;
/// Weighs the distance of the mixed frame's pixels from the nearer of those two pictures.
inline constexpr double off_ends = 4;
inline constexpr double bias = -11;
}  // namespace mixed_cut_weights

/// A cut that is hidden by broken or missing frames.
namespace damage_weights {
/// Weighs how far the change across the damaged frames lies above `neutral_change`.
inline constexpr double lasting_change = 45;
inline constexpr double neutral_change = 0.65;
}  // namespace damage_weights

/// One ramp of a fade.
namespace fade_weights {
/// Weighs the logarithm of the rise in contrast, relative to a neutral rise. The neutral rise is
/// the blank picture's contrast times `floor_factor`, plus `rise_offset`.
inline constexpr double log_rise = 12;
inline constexpr double floor_factor = 3;
inline constexpr double rise_offset = 0.3;
}  // namespace fade_weights

/// A span of frames as a dissolve.
namespace dissolve_weights {
/// Weighs how unrelated the pictures at the span's ends are.
inline constexpr double apart = 47;
/// Weighs the middle frame's distance from the average of the ends.
inline constexpr double off_blend = -25;
/// Weighs the distance of the middle frame's pixels from the nearer end.
inline constexpr double off_ends = 6;
/// Weighs how unevenly the picture changes within each half of the span.
inline constexpr double imbalance = -14;
inline constexpr double bias = -29.5;
}  // namespace dissolve_weights

/// A span of frames as a wipe.
namespace wipe_weights {
/// Weighs how unrelated the pictures at the span's ends are.
inline constexpr double apart = 32;
/// Weighs the logarithm of the pixels' change in the span over their change on either side of it,
/// up to `prominence_cap`.
inline constexpr double prominence = 2;
inline constexpr double prominence_cap = 2.5;
/// Weighs the distance of the middle frame's pixels from the nearer end, in the span and its
/// halves.
inline constexpr double off_ends = -15;
/// Weighs how unevenly the picture changes, in the span and its halves.
inline constexpr double imbalance = -10;
inline constexpr double bias = -21;
}  // namespace wipe_weights

}  // namespace headrace::video
