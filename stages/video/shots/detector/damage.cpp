// Detects cuts at damaged frames. A broken or missing picture looks like a different shot, so the
// intact frames on either side of the damage are compared instead.
#include <span>

#include "video/shots/detector/detections.hpp"
#include "video/shots/detector/features.hpp"

namespace headrace::video {

void detect_cuts_at_damage(const Features& features, std::span<const Flaw> flaws,
                           Detections& detections) {
  // This factor turns a change into a logarithm of odds, and only spreads the scores.
  constexpr double slope = 22.5;
  // A missing frame is black where there was no neighbour to copy.
  const auto is_black = [&](Frame frame) {
    return flaws[frame] == Flaw::missing && features.contrast(frame) == 0;
  };
  const auto is_unusable = [&](Frame frame) {
    return frame < features.frames() && (flaws[frame] == Flaw::broken || is_black(frame));
  };
  for (Frame first = 0; first < features.frames(); ++first) {
    if (!is_unusable(first)) continue;
    Frame next = first;
    while (is_unusable(next)) ++next;
    const double change = features.lasting_change(first, next, 2 * (next - first + 1));
    const double score = score_of(slope * (change - Features::neutral_change));
    const bool is_inside = first > 0 && next < features.frames();
    const bool differs = is_inside && detections.passes(score);
    if (is_black(first) && differs) detections.accept(Transitions::Kind::cut, next, next, score);
    // If the picture differs across broken frames, they may still show where it changes, so they
    // stay available to other candidates.
    if (is_black(first) || (is_inside && !differs)) detections.reserve(first, next - 1);
    first = next;
  }
}

}  // namespace headrace::video
