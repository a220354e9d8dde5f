// The steps that choose transitions, and the record of what they have chosen.
#pragma once

#include <algorithm>
#include <cmath>
#include <headrace/video/shots.hpp>
#include <headrace/video/stamps.hpp>
#include <span>
#include <vector>

#include "video/shots/detector/features.hpp"
#include "video/shots/detector/network.hpp"

namespace headrace::video {

/// Maps a logarithm of odds to the range from 0 to 1. The halving spreads the scores, so that the
/// range of `sensitivity` covers odds from 1 in 360 to 360 to 1.
inline double score_of(double log_odds) { return 1 / (1 + std::exp(-log_odds / 2)); }

/// The transitions that have been accepted, and the frames that no other may use.
class Detections {
 public:
  Detections(Frame frames, double threshold) : threshold_(threshold), reserved_(frames) {}

  bool passes(double score) const { return score > threshold_; }

  /// Returns whether no frame from `first` to `last` is reserved. The range may reach past the
  /// film.
  bool is_free(Frame first, Frame last) const {
    for (Frame frame = max<Frame>(first, 0); frame <= min(last, std::ssize(reserved_) - 1);
         ++frame) {
      if (reserved_[frame]) return false;
    }
    return true;
  }

  /// Records a transition, and reserves its frames.
  void accept(Transitions::Kind kind, Frame first, Frame last, double score) {
    found.push_back(
        {kind, static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last), score});
    reserve(first, last);
  }
  /// Stops later candidates from using the frames `first` to `last`.
  void reserve(Frame first, Frame last) {
    std::fill(reserved_.begin() + first, reserved_.begin() + last + 1, true);
  }

  std::vector<Transition> found;

 private:
  double threshold_;
  std::vector<bool> reserved_;
};

/// This step comes first, because the odds at damaged frames mean nothing.
void detect_cuts_at_damage(const Features& features, std::span<const Flaw> flaws,
                           Detections& detections);

/// Accepts the cuts and gradual transitions that the odds show, the likeliest first.
void choose_candidates(const Features& features, std::span<const Odds> odds,
                       Detections& detections);

}  // namespace headrace::video
