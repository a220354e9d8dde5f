// Detects dissolves and wipes. In both, the ends of a span of frames are unrelated pictures, and
// the frames between are made of those two: mixed in a dissolve, and side by side in a wipe. Each
// lag tests one length of span.
#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "video/shots/detectors/detectors.hpp"
#include "video/shots/detectors/features.hpp"
#include "video/shots/detectors/weights.hpp"

namespace headrace::video {
namespace {

/// Subtracting this from a lag index halves the lag.
constexpr int halving = 2;

/// A candidate transition, which ends at frame `last` and is as long as the lag with index `lag`.
struct Span {
  Frame length() const { return FrameChanges::lag(lag); }
  Frame first() const { return last - length(); }
  Frame middle() const { return last - length() / 2; }

  Frame last;
  int lag;
  Transitions::Kind kind = Transitions::Kind::dissolve;
  double score = 0;
};

/// Returns the mean of a feature over the span's two halves.
template <class Measure>
double mean_of_halves(const Features& features, const Span& span, Measure measure) {
  return ((features.*measure)(span.middle(), span.lag - halving) +
          (features.*measure)(span.last, span.lag - halving)) /
         2;
}

double raw_dissolve_score(const Features& features, const Span& span) {
  namespace weight = dissolve_weights;
  return weight::apart * features.apart(span.last, span.lag) +
         weight::off_blend * features.off_blend(span.last, span.lag) +
         weight::off_ends * features.off_ends(span.last, span.lag) +
         weight::imbalance * mean_of_halves(features, span, &Features::imbalance) + weight::bias;
}

/// An object that passes the lens also looks like a wipe. So a wipe must also move at an even
/// speed, and change more than the film on either side of it does.
double raw_wipe_score(const Features& features, const Span& span) {
  namespace weight = wipe_weights;
  const Frame after = min(span.last + span.length() / 2, features.frames() - 1);
  const double around = (features.spread(span.first(), span.lag - halving) +
                         features.spread(after, span.lag - halving)) /
                        2;
  const double prominence = std::log((features.spread(span.last, span.lag) + 1) / (around + 1));
  return weight::apart * features.apart(span.last, span.lag) +
         weight::prominence * min(prominence, weight::prominence_cap) +
         weight::off_ends * (features.off_ends(span.last, span.lag) +
                             mean_of_halves(features, span, &Features::off_ends)) +
         weight::imbalance * (features.imbalance(span.last, span.lag) +
                              mean_of_halves(features, span, &Features::imbalance)) +
         weight::bias;
}

/// Returns whether most of the change comes in one step, or the picture soon returns.
bool is_step_or_flash(const Features& features, const Span& span) {
  constexpr double largest_step = 0.65;  // As a fraction of the whole change.
  for (Frame frame = span.first() + 1; frame <= span.last; ++frame) {
    if (features.spread(frame, 0) > largest_step * features.spread(span.last, span.lag)) {
      return true;
    }
  }
  return features.is_slow_flash(span.first() + 1, span.last);
}

/// Estimates the length of the transition in the middle of the span. The distance between the ends
/// of a centred window grows with the window's length, until the window holds the whole transition.
Frame estimate_length(const Features& features, const Span& span) {
  const auto spread = [&](int lag) {
    return features.spread(min(span.middle() + FrameChanges::lag(lag) / 2, features.frames() - 1),
                           lag);
  };
  // The length is extrapolated from the shortest window that holds this fraction of the change.
  constexpr double least_fraction = 0.6;
  const double whole = spread(span.lag);
  int lag = 1;
  while (lag < span.lag && spread(lag) < least_fraction * whole) ++lag;
  return clamp<Frame>(std::llround(FrameChanges::lag(lag) * whole / max(spread(lag), 0.1)), 4,
                      span.length());
}

}  // namespace

void detect_blends(const Features& features, Detections& detections) {
  constexpr double least_apart = 0.5;
  constexpr double most_wipe_off_ends = 0.2;
  constexpr double least_wipe_off_blend = 0.35;
  constexpr double negligible_score = 0.01;
  std::vector<Span> spans;
  for (int lag = 3; lag < FrameChanges::lag_count; ++lag) {
    for (Frame last = FrameChanges::lag(lag); last < features.frames(); ++last) {
      if (features.apart(last, lag) < least_apart) continue;
      Span span{last, lag};
      if (features.off_ends(last, lag) < most_wipe_off_ends &&
          features.off_blend(last, lag) > least_wipe_off_blend) {
        span.kind = Transitions::Kind::wipe;
      }
      span.score =
          score_of(span.kind == Transitions::Kind::wipe ? raw_wipe_score(features, span)
                                                        : raw_dissolve_score(features, span));
      if (span.score < negligible_score || !detections.is_free(span.first() + 1, last) ||
          is_step_or_flash(features, span)) {
        continue;
      }
      detections.gradual_scores[span.middle()] =
          max(detections.gradual_scores[span.middle()], span.score);
      if (detections.passes(span.score)) spans.push_back(span);
    }
  }
  std::ranges::stable_sort(spans, std::greater(), &Span::score);
  for (const Span& span : spans) {
    if (!detections.is_free(span.first(), span.last)) continue;
    const Frame radius = estimate_length(features, span) / 2 - 1;
    detections.accept(span.kind, span.middle() - radius, span.middle() + radius, span.score);
    detections.reserve(span.first(), span.last);
  }
}

}  // namespace headrace::video
