// Broken and missing pictures look like other shots. They are judged by the sound ones around them.
#include "video/shots/judging/evidence.hpp"

namespace headrace::video {

void judge_damage(const Evidence& evidence, std::span<const Flaw> flaws, Verdicts& verdicts) {
  // A missing frame is black where there was no neighbour to copy.
  const auto is_black = [&](Frame frame) {
    return flaws[frame] == Flaw::missing && evidence.contrast(frame) == 0;
  };
  const auto is_spoilt = [&](Frame frame) {
    return frame < evidence.frames() && (flaws[frame] == Flaw::broken || is_black(frame));
  };
  for (Frame first = 0; first < evidence.frames(); ++first) {
    if (!is_spoilt(first)) continue;
    Frame next = first;
    while (is_spoilt(next)) ++next;
    const double change = evidence.lasting_change(first, next, 2 * (next - first + 1));
    const double score = score_of(45 * (change - 0.65));
    const bool is_inside = first > 0 && next < evidence.frames();
    const bool differs = is_inside && verdicts.passes(score);
    if (is_black(first) && differs) verdicts.accept(Transitions::Kind::cut, next, next, score);
    // Broken frames may still show where the film changes, if it does.
    if (is_black(first) || (is_inside && !differs)) verdicts.reserve(first, next - 1);
    first = next;
  }
}

}  // namespace headrace::video
