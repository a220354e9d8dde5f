// Detects cuts. A step is the change from one frame to the next. A cut is a step that motion does
// not explain, that lasts, and that is larger than the steps beside it.
#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "video/shots/detectors/detectors.hpp"
#include "video/shots/detectors/features.hpp"
#include "video/shots/detectors/weights.hpp"

namespace headrace::video {
namespace {

/// Returns the size of the nearest step in `direction`, or nothing at the end of the film.
/// Animation and raised frame rates show a picture up to four times, so steps that only repeat the
/// picture are skipped.
std::optional<double> neighbouring_step(const Features& features, Frame frame, int direction) {
  constexpr double most_repeat_change = 0.08;
  std::optional<double> step;
  for (Frame i = 1; i <= features.scaled_frames(4) && step.value_or(0) <= most_repeat_change; ++i) {
    const Frame other = frame + direction * i;
    if (other < 1 || other >= features.frames()) break;
    step = max(step.value_or(0), features.change(other, 0));
  }
  return step;
}

double raw_hard_cut_score(const Features& features, Frame frame) {
  namespace weight = hard_cut_weights;
  constexpr double least_apart_for_tones = 0.3;
  const std::optional<double> before = neighbouring_step(features, frame, -1);
  const std::optional<double> after = neighbouring_step(features, frame, 1);
  const double beside =
      (before.value_or(after.value_or(0)) + after.value_or(before.value_or(0))) / 2;
  // Two uniform pictures differ only in mean level and colour, which the tones leave out.
  const double tone = features.apart(frame, 0) < least_apart_for_tones
                          ? features.blank_distance(frame, 0)
                          : features.tone(frame, 0);
  return weight::lasting_change * features.lasting_change(frame, frame, features.longest_flash()) +
         weight::neighbouring_change * beside +
         weight::log_tone * std::log(min(tone, weight::tone_cap) + weight::tone_offset) +
         weight::bias;
}

/// Scores a cut with one or two mixed frames in it, which interlacing and rate conversion leave.
double raw_mixed_cut_score(const Features& features, Frame last, int lag) {
  namespace weight = mixed_cut_weights;
  const Frame first = last + 1 - FrameChanges::lag(lag);
  return weight::lasting_change * features.lasting_change(first, last, features.longest_flash()) +
         weight::off_blend * features.off_blend(last, lag) +
         weight::off_ends * features.off_ends(last, lag) + weight::bias;
}

/// Returns whether the picture also changes just before and after these frames. They are then part
/// of a longer transition, which is left to another detector.
bool is_within_longer_transition(const Features& features, Frame last, int lag) {
  const Frame length = FrameChanges::lag(lag);
  const double before = features.spread(last - length, 0);
  const double after = last + 1 < features.frames() ? features.spread(last + 1, 0) : 0;
  return (before + after) * static_cast<double>(length) > features.spread(last, lag);
}

struct CutCandidate {
  Frame frame;
  double score;
};

/// Gives every frame its cut score, and returns the frames whose scores pass.
std::vector<CutCandidate> find_candidates(const Features& features, Detections& detections) {
  constexpr double most_mixed_off_blend = 0.45;
  constexpr double most_mixed_imbalance = 0.4;
  std::vector<double>& scores = detections.cut_scores;
  for (Frame frame = 1; frame < features.frames(); ++frame) {
    scores[frame] = score_of(raw_hard_cut_score(features, frame));
  }
  for (const int lag : {1, 2}) {
    for (Frame last = FrameChanges::lag(lag); last < features.frames(); ++last) {
      const bool is_mixed = features.off_blend(last, lag) <= most_mixed_off_blend &&
                            features.imbalance(last, lag) < most_mixed_imbalance;
      if (!is_mixed || is_within_longer_transition(features, last, lag)) continue;
      // The cut lies at the first frame that shows more of the new shot than of the old.
      const Frame frame =
          features.spread(last, 0) > features.spread(last - 1, 0) && lag == 1 ? last : last - 1;
      scores[frame] = max(scores[frame], score_of(raw_mixed_cut_score(features, last, lag)));
    }
  }
  std::vector<CutCandidate> candidates;
  for (Frame frame = 1; frame < features.frames(); ++frame) {
    if (detections.passes(scores[frame])) candidates.push_back({frame, scores[frame]});
  }
  return candidates;
}

}  // namespace

void detect_cuts(const Features& features, Detections& detections) {
  std::vector<CutCandidate> candidates = find_candidates(features, detections);
  // A few blank frames at a splice belong to the shot before them.
  for (Frame i = std::ssize(candidates) - 2; i >= 0; --i) {
    const Frame next = candidates[i + 1].frame;
    if (next - candidates[i].frame < features.longest_flash() && features.is_blank(next - 1)) {
      candidates[i].frame = next;
    }
  }
  // A few blank frames at either end of the film belong to the shot next to them.
  std::erase_if(candidates, [&](const CutCandidate& cut) {
    return (cut.frame < features.longest_flash() && features.is_blank(0) &&
            features.is_blank(cut.frame - 1)) ||
           (features.frames() - cut.frame < features.longest_flash() &&
            features.is_blank(cut.frame) && features.is_blank(features.frames() - 1));
  });
  std::ranges::stable_sort(candidates, std::greater(), &CutCandidate::score);
  for (const auto [frame, score] : candidates) {
    if (detections.is_free(frame - 2, frame + 2)) {
      detections.accept(Transitions::Kind::cut, frame, frame, score);
    }
  }
}

}  // namespace headrace::video
