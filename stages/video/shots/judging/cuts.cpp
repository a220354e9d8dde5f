// A cut is a step that no motion explains, that lasts, and that stands out from the steps beside
// it.
#include <algorithm>
#include <optional>

#include "video/shots/judging/evidence.hpp"

namespace headrace::video {
namespace {

/// The nearest step in one direction, if the film goes on. Animation and raised frame rates show a
/// picture up to four times, so steps of next to nothing are passed over.
std::optional<double> step_beside(const Evidence& evidence, Frame frame, int direction) {
  constexpr double repeat = 0.08;
  std::optional<double> step;
  for (Frame i = 1; i <= evidence.paced(4) && step.value_or(0) <= repeat; ++i) {
    const Frame other = frame + direction * i;
    if (other < 1 || other >= evidence.frames()) break;
    step = max(step.value_or(0), evidence.change(other, 0));
  }
  return step;
}

double sharp_weight(const Evidence& evidence, Frame frame) {
  const std::optional<double> before = step_beside(evidence, frame, -1);
  const std::optional<double> after = step_beside(evidence, frame, 1);
  const double beside =
      (before.value_or(after.value_or(0)) + after.value_or(before.value_or(0))) / 2;
  // Two even pictures differ only in what the tones leave out.
  const double tone =
      evidence.apart(frame, 0) < 0.3 ? evidence.plain_distance(frame, 0) : evidence.tone(frame, 0);
  return 45 * evidence.lasting_change(frame, frame, evidence.longest_flash()) - 17 * beside +
         1.6 * std::log(min(tone, 40.0) + 0.5) - 27.2;
}

/// For a cut with one or two mixed frames in it, as interlacing and changes of rate leave.
double soft_weight(const Evidence& evidence, Frame last, int lag) {
  const Frame first = last + 1 - FrameChanges::lag(lag);
  return 26 * evidence.lasting_change(first, last, evidence.longest_flash()) -
         28 * evidence.off_blend(last, lag) + 4 * evidence.off_ends(last, lag) - 11;
}

/// Whether a transition that takes longer is under way, which another judge will outline.
bool goes_on(const Evidence& evidence, Frame last, int lag) {
  const Frame length = FrameChanges::lag(lag);
  const double before = evidence.spread(last - length, 0);
  const double after = last + 1 < evidence.frames() ? evidence.spread(last + 1, 0) : 0;
  return (before + after) * static_cast<double>(length) > evidence.spread(last, lag);
}

struct Candidate {
  Frame frame;
  double score;
};

std::vector<Candidate> find_candidates(const Evidence& evidence, Verdicts& verdicts) {
  std::vector<double>& scores = verdicts.cut_scores;
  for (Frame frame = 1; frame < evidence.frames(); ++frame) {
    scores[frame] = score_of(sharp_weight(evidence, frame));
  }
  for (const int lag : {1, 2}) {
    for (Frame last = FrameChanges::lag(lag); last < evidence.frames(); ++last) {
      const bool is_mixed =
          evidence.off_blend(last, lag) <= 0.45 && evidence.lopsided(last, lag) < 0.4;
      if (!is_mixed || goes_on(evidence, last, lag)) continue;
      // The first frame that is more of the new shot than of the old.
      const Frame frame =
          evidence.spread(last, 0) > evidence.spread(last - 1, 0) && lag == 1 ? last : last - 1;
      scores[frame] = max(scores[frame], score_of(soft_weight(evidence, last, lag)));
    }
  }
  std::vector<Candidate> candidates;
  for (Frame frame = 1; frame < evidence.frames(); ++frame) {
    if (verdicts.passes(scores[frame])) candidates.push_back({frame, scores[frame]});
  }
  return candidates;
}

}  // namespace

void judge_cuts(const Evidence& evidence, Verdicts& verdicts) {
  std::vector<Candidate> candidates = find_candidates(evidence, verdicts);
  // A few blank frames at a splice belong to the shot before them.
  for (Frame i = std::ssize(candidates) - 2; i >= 0; --i) {
    const Frame next = candidates[i + 1].frame;
    if (next - candidates[i].frame < evidence.longest_flash() && evidence.is_blank(next - 1)) {
      candidates[i].frame = next;
    }
  }
  // So do those at the film's ends, to their one neighbour.
  std::erase_if(candidates, [&](const Candidate& cut) {
    return (cut.frame < evidence.longest_flash() && evidence.is_blank(0) &&
            evidence.is_blank(cut.frame - 1)) ||
           (evidence.frames() - cut.frame < evidence.longest_flash() &&
            evidence.is_blank(cut.frame) && evidence.is_blank(evidence.frames() - 1));
  });
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
  for (const auto [frame, score] : candidates) {
    if (verdicts.is_free(frame - 2, frame + 2)) {
      verdicts.accept(Transitions::Kind::cut, frame, frame, score);
    }
  }
}

}  // namespace headrace::video
