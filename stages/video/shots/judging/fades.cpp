// A fade is a ramp of contrast to or from a blank picture of any level. Motion does not disturb
// that.
#include <algorithm>

#include "video/shots/judging/evidence.hpp"

namespace headrace::video {
namespace {

/// At 25 frames a second.
constexpr Frame longest_ramp = 72;
constexpr Frame longest_hold = 25;
constexpr Frame longest_quick_fade = 24;

/// Two contrasts. Heavy grain keeps a blank picture above `Evidence::is_blank`. A quick fade may
/// skip the blank frame altogether, but a slow one that stops this high is a move onto sky or fog.
constexpr double grainy = 1;
constexpr double faint = 2;

/// One side of a valley in the contrast.
struct Slope {
  Frame foot;  ///< The valley's last frame on this side.
  Frame top;   ///< The first frame of the full picture.
  double weight = -HUGE_VAL;
  bool is_gradual = false;
};

/// The top is where the rise, over the root of its length, is greatest: the end of a ramp, the
/// edge of a step, and little moved by flicker.
Slope climb(const Evidence& evidence, Frame foot, int direction) {
  const auto holds = [&](Frame frame) { return frame >= 0 && frame < evidence.frames(); };
  const double floor = evidence.contrast(foot);
  const double rim = floor + clamp(floor, 0.1, 0.4);
  // Dust lifts a blank frame over the rim now and then.
  for (Frame frame = foot; holds(frame) && std::abs(frame - foot) <= 4 &&
                           evidence.contrast(frame) <= rim + 2 * min(floor, 0.4);
       frame += direction) {
    if (evidence.contrast(frame) <= rim) foot = frame;
  }
  Slope slope{foot, foot};
  double best = 0;
  double highest = 0;
  double steepest = 0;
  for (Frame length = 1; length <= evidence.paced(longest_ramp) && holds(foot + direction * length);
       ++length) {
    const Frame frame = foot + direction * length;
    const double rise = evidence.contrast(frame) - floor;
    const double step = evidence.contrast(frame) - evidence.contrast(frame - direction);
    const bool is_lit = highest > 2 * floor + 0.3;
    const bool is_cut = evidence.apart(max(frame, frame - direction), 0) > 0.68;
    if (rise < highest / 2 - 0.1 - floor || (is_lit && is_cut && length > 3)) break;
    highest = max(highest, rise);
    steepest = max(steepest, step);
    if (rise <= best * std::sqrt(length)) continue;
    best = rise / std::sqrt(length);
    slope = {foot, frame, 12 * std::log(rise / (3 * floor + 0.3)),
             length >= 3 && steepest < 0.65 * rise};
  }
  return slope;
}

struct Valley {
  double floor;
  Slope left;
  Slope right;
};

class FadeJudge {
 public:
  FadeJudge(const Evidence& evidence, Verdicts& verdicts)
      : evidence_(evidence), verdicts_(verdicts) {}

  void judge(const Valley& valley) {
    const Slope& out = valley.left;
    const Slope& in = valley.right;
    const bool is_brief = in.foot - out.foot < evidence_.paced(longest_hold);
    const bool is_quick =
        passes(out) && passes(in) && in.top - out.top <= evidence_.paced(longest_quick_fade);
    if (!is_quick && valley.floor > grainy) return;
    if (is_brief && passes(out) && passes(in)) {
      if (out.is_gradual || in.is_gradual) {
        accept(out.top + 1, in.is_gradual ? in.top - 1 : in.top, min(out.weight, in.weight));
      }
      return;
    }
    // A film may open or close on a fade, which parts no two shots.
    if (is_brief && (out.foot == 0 || in.foot == evidence_.frames() - 1)) {
      if (out.is_gradual && passes(out)) verdicts_.reserve(out.top + 1, in.foot);
      if (in.is_gradual && passes(in)) verdicts_.reserve(out.foot, in.top - 1);
      return;
    }
    // A blank that lasts is a shot of its own.
    if (out.is_gradual && passes(out)) accept(out.top + 1, out.foot, out.weight);
    if (in.is_gradual && passes(in)) accept(in.foot + 1, in.top - 1, in.weight);
  }

 private:
  bool passes(const Slope& slope) const { return verdicts_.passes(score_of(slope.weight)); }

  void accept(Frame first, Frame last, double weight) {
    const bool is_flash =
        evidence_.lasting_change(first, last, evidence_.longest_slow_flash()) < 0.6;
    // The ramps of two fades may meet in a short shot.
    while (first < last && !verdicts_.is_free(first - 1, first)) ++first;
    while (first < last && !verdicts_.is_free(last, last + 1)) --last;
    if (is_flash || first == last || !verdicts_.is_free(first, last)) return;
    verdicts_.accept(Transitions::Kind::fade, first, last, score_of(weight));
    std::fill(&verdicts_.gradual_scores[first], &verdicts_.gradual_scores[last] + 1,
              score_of(weight));
  }

  const Evidence& evidence_;
  Verdicts& verdicts_;
};

}  // namespace

void judge_fades(const Evidence& evidence, Verdicts& verdicts) {
  std::vector<Frame> bottoms;
  for (Frame frame = 0; frame < evidence.frames(); ++frame) {
    if (evidence.contrast(frame) < faint) bottoms.push_back(frame);
  }
  std::ranges::stable_sort(bottoms, {}, [&](Frame frame) { return evidence.contrast(frame); });
  std::vector<bool> seen(evidence.frames());
  FadeJudge judge(evidence, verdicts);
  for (const Frame bottom : bottoms) {
    // A frame beside one that has been seen lies on the slope of a deeper valley.
    const bool is_on_slope = seen[bottom] || seen[max<Frame>(bottom - 1, 0)] ||
                             seen[min(bottom + 1, evidence.frames() - 1)];
    seen[bottom] = true;
    if (is_on_slope) continue;
    const Valley valley{evidence.contrast(bottom), climb(evidence, bottom, -1),
                        climb(evidence, bottom, 1)};
    const bool is_new =
        std::none_of(seen.begin() + valley.left.foot, seen.begin() + bottom, std::identity()) &&
        std::none_of(seen.begin() + bottom + 1, seen.begin() + valley.right.foot + 1,
                     std::identity());
    std::fill(seen.begin() + valley.left.foot, seen.begin() + valley.right.foot + 1, true);
    if (is_new) judge.judge(valley);
  }
}

}  // namespace headrace::video
