// Detects fades. A fade is a ramp in contrast down to a blank picture of any level, or up from one.
// Motion does not disturb such a ramp.
#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "video/shots/detectors/detectors.hpp"
#include "video/shots/detectors/features.hpp"
#include "video/shots/detectors/weights.hpp"

namespace headrace::video {
namespace {

/// These lengths are in frames at 25 a second. The hold is the blank part between two ramps.
constexpr Frame longest_ramp = 72;
constexpr Frame longest_hold = 25;
constexpr Frame longest_quick_fade = 24;

/// A fade's lowest contrast may be this high, because heavy grain keeps a blank picture above the
/// limit of `Features::is_blank`.
constexpr double most_blank_contrast = 1;
/// A quick fade may skip the blank frame altogether, so its limit is higher. A slow ramp that stops
/// between the two limits is a camera move onto sky or fog.
constexpr double most_quick_fade_contrast = 2;

/// One side of a valley in the contrast.
struct Ramp {
  Frame foot;  ///< The valley's last frame on this side.
  Frame top;   ///< The first frame of the full picture.
  double raw_score = -HUGE_VAL;
  bool is_gradual = false;
};

/// Follows the contrast upwards from `foot` in `direction`. The top is the frame at which the rise,
/// divided by the square root of the ramp's length, is greatest. That rule finds the end of a ramp
/// and the edge of a step alike, and flicker hardly moves it.
Ramp find_ramp(const Features& features, Frame foot, int direction) {
  namespace weight = fade_weights;
  constexpr double least_cut_apart = 0.68;
  constexpr double largest_step = 0.65;  // As a fraction of the whole rise.
  const auto is_in_film = [&](Frame frame) { return frame >= 0 && frame < features.frames(); };
  const double floor = features.contrast(foot);
  const double blank_limit = floor + clamp(floor, 0.1, 0.4);
  // Dust lifts a blank frame over the limit now and then, so the search looks a few frames further.
  for (Frame frame = foot; is_in_film(frame) && std::abs(frame - foot) <= 4 &&
                           features.contrast(frame) <= blank_limit + 2 * min(floor, 0.4);
       frame += direction) {
    if (features.contrast(frame) <= blank_limit) foot = frame;
  }
  Ramp ramp{foot, foot};
  double best = 0;
  double highest = 0;
  double steepest = 0;
  for (Frame length = 1;
       length <= features.scaled_frames(longest_ramp) && is_in_film(foot + direction * length);
       ++length) {
    const Frame frame = foot + direction * length;
    const double rise = features.contrast(frame) - floor;
    const double step = features.contrast(frame) - features.contrast(frame - direction);
    const bool is_lit = highest > 2 * floor + 0.3;
    const bool is_cut = features.apart(max(frame, frame - direction), 0) > least_cut_apart;
    // The ramp ends where the contrast falls back to about half its peak, or at a cut once the
    // picture is visible.
    if (rise < highest / 2 - 0.1 - floor || (is_lit && is_cut && length > 3)) break;
    highest = max(highest, rise);
    steepest = max(steepest, step);
    if (rise <= best * std::sqrt(length)) continue;
    best = rise / std::sqrt(length);
    ramp = {
        foot, frame,
        weight::log_rise * std::log(rise / (weight::floor_factor * floor + weight::rise_offset)),
        length >= 3 && steepest < largest_step * rise};
  }
  return ramp;
}

/// A dip in the contrast. `floor` is its lowest value.
struct Valley {
  double floor;
  Ramp left;
  Ramp right;
};

/// Decides whether a valley is one fade, two fades or none.
class ValleyClassifier {
 public:
  ValleyClassifier(const Features& features, Detections& detections)
      : features_(features), detections_(detections) {}

  void classify(const Valley& valley) {
    const Ramp& out = valley.left;
    const Ramp& in = valley.right;
    const bool is_brief = in.foot - out.foot < features_.scaled_frames(longest_hold);
    const bool is_quick = passes(out) && passes(in) &&
                          in.top - out.top <= features_.scaled_frames(longest_quick_fade);
    if (!is_quick && valley.floor > most_blank_contrast) return;
    if (is_brief && passes(out) && passes(in)) {
      if (out.is_gradual || in.is_gradual) {
        accept(out.top + 1, in.is_gradual ? in.top - 1 : in.top, min(out.raw_score, in.raw_score));
      }
      return;
    }
    // A film may open or close on a fade, which does not separate two shots.
    if (is_brief && (out.foot == 0 || in.foot == features_.frames() - 1)) {
      if (out.is_gradual && passes(out)) detections_.reserve(out.top + 1, in.foot);
      if (in.is_gradual && passes(in)) detections_.reserve(out.foot, in.top - 1);
      return;
    }
    // A long blank is a shot of its own, so each ramp is a separate fade.
    if (out.is_gradual && passes(out)) accept(out.top + 1, out.foot, out.raw_score);
    if (in.is_gradual && passes(in)) accept(in.foot + 1, in.top - 1, in.raw_score);
  }

 private:
  bool passes(const Ramp& ramp) const { return detections_.passes(score_of(ramp.raw_score)); }

  void accept(Frame first, Frame last, double raw_score) {
    const bool is_flash = features_.is_slow_flash(first, last);
    // The ramps of two fades may meet in a short shot.
    while (first < last && !detections_.is_free(first - 1, first)) ++first;
    while (first < last && !detections_.is_free(last, last + 1)) --last;
    if (is_flash || first == last || !detections_.is_free(first, last)) return;
    detections_.accept(Transitions::Kind::fade, first, last, score_of(raw_score));
    std::fill(&detections_.gradual_scores[first], &detections_.gradual_scores[last] + 1,
              score_of(raw_score));
  }

  const Features& features_;
  Detections& detections_;
};

}  // namespace

void detect_fades(const Features& features, Detections& detections) {
  std::vector<Frame> bottoms;
  for (Frame frame = 0; frame < features.frames(); ++frame) {
    if (features.contrast(frame) < most_quick_fade_contrast) bottoms.push_back(frame);
  }
  std::ranges::stable_sort(bottoms, {}, [&](Frame frame) { return features.contrast(frame); });
  std::vector<bool> seen(features.frames());
  ValleyClassifier classifier(features, detections);
  for (const Frame bottom : bottoms) {
    // A frame beside one that has been seen lies on a ramp of a deeper valley.
    const bool is_on_ramp = seen[bottom] || seen[max<Frame>(bottom - 1, 0)] ||
                            seen[min(bottom + 1, features.frames() - 1)];
    seen[bottom] = true;
    if (is_on_ramp) continue;
    const Valley valley{features.contrast(bottom), find_ramp(features, bottom, -1),
                        find_ramp(features, bottom, 1)};
    const bool is_new =
        std::none_of(seen.begin() + valley.left.foot, seen.begin() + bottom, std::identity()) &&
        std::none_of(seen.begin() + bottom + 1, seen.begin() + valley.right.foot + 1,
                     std::identity());
    std::fill(seen.begin() + valley.left.foot, seen.begin() + valley.right.foot + 1, true);
    if (is_new) classifier.classify(valley);
  }
}

}  // namespace headrace::video
