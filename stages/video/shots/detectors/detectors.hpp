// The transition detectors, and the record of what they have found.
#pragma once

#include <algorithm>
#include <headrace/video/shots.hpp>
#include <headrace/video/stamps.hpp>
#include <span>
#include <vector>

#include "video/shots/detectors/features.hpp"

namespace headrace::video {

/// The transitions that have been accepted, and the best score that each frame was given.
class Detections {
 public:
  Detections(Frame frames, double threshold)
      : cut_scores(frames), gradual_scores(frames), threshold_(threshold), reserved_(frames) {}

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
  std::vector<double> cut_scores;
  std::vector<double> gradual_scores;

 private:
  double threshold_;
  std::vector<bool> reserved_;
};

/// The detectors must run in this order, because each avoids the frames that earlier ones reserved.
void detect_cuts_at_damage(const Features& features, std::span<const Flaw> flaws,
                           Detections& detections);
void detect_fades(const Features& features, Detections& detections);
void detect_cuts(const Features& features, Detections& detections);
void detect_blends(const Features& features, Detections& detections);

}  // namespace headrace::video
