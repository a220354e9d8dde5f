// In a dissolve or a wipe, a span's ends are unrelated pictures and its inner frames are made of
// the two: mixed in a dissolve, and side by side in a wipe. Each lag tries one length of span.
#include <algorithm>

#include "video/shots/judging/evidence.hpp"

namespace headrace::video {
namespace {

/// Two indices down, a lag is half as long.
constexpr int half = 2;

struct Span {
  Frame length() const { return FrameChanges::lag(lag); }
  Frame first() const { return last - length(); }
  Frame middle() const { return last - length() / 2; }

  Frame last;
  int lag;
  Transitions::Kind kind = Transitions::Kind::dissolve;
  double score = 0;
};

/// The mean over the span's two halves.
template <class Measure>
double in_halves(const Evidence& evidence, const Span& span, Measure measure) {
  return ((evidence.*measure)(span.middle(), span.lag - half) +
          (evidence.*measure)(span.last, span.lag - half)) /
         2;
}

double dissolve_weight(const Evidence& evidence, const Span& span) {
  return 47 * evidence.apart(span.last, span.lag) - 25 * evidence.off_blend(span.last, span.lag) +
         6 * evidence.off_ends(span.last, span.lag) -
         14 * in_halves(evidence, span, &Evidence::lopsided) - 29.5;
}

/// Something that passes the lens looks like this too, so a wipe must also keep an even pace, and
/// stand out from the film on either side.
double wipe_weight(const Evidence& evidence, const Span& span) {
  const Frame after = min(span.last + span.length() / 2, evidence.frames() - 1);
  const double around =
      (evidence.spread(span.first(), span.lag - half) + evidence.spread(after, span.lag - half)) /
      2;
  const double stands_out = std::log((evidence.spread(span.last, span.lag) + 1) / (around + 1));
  return 32 * evidence.apart(span.last, span.lag) + 2 * min(stands_out, 2.5) -
         15 * (evidence.off_ends(span.last, span.lag) +
               in_halves(evidence, span, &Evidence::off_ends)) -
         10 * (evidence.lopsided(span.last, span.lag) +
               in_halves(evidence, span, &Evidence::lopsided)) -
         21;
}

/// Whether most of the change comes in one step, or the picture is soon back, as with a flash.
bool is_jolt(const Evidence& evidence, const Span& span) {
  for (Frame frame = span.first() + 1; frame <= span.last; ++frame) {
    if (evidence.spread(frame, 0) > 0.65 * evidence.spread(span.last, span.lag)) return true;
  }
  return evidence.lasting_change(span.first() + 1, span.last, evidence.longest_slow_flash()) < 0.6;
}

/// The distance between a span's ends grows with its length until the transition lies within it.
Frame length_around(const Evidence& evidence, const Span& span) {
  const auto spread = [&](int lag) {
    return evidence.spread(min(span.middle() + FrameChanges::lag(lag) / 2, evidence.frames() - 1),
                           lag);
  };
  const double whole = spread(span.lag);
  int lag = 1;
  while (lag < span.lag && spread(lag) < 0.6 * whole) ++lag;
  return clamp<Frame>(std::llround(FrameChanges::lag(lag) * whole / max(spread(lag), 0.1)), 4,
                      span.length());
}

}  // namespace

void judge_blends(const Evidence& evidence, Verdicts& verdicts) {
  std::vector<Span> spans;
  for (int lag = 3; lag < FrameChanges::lag_count; ++lag) {
    for (Frame last = FrameChanges::lag(lag); last < evidence.frames(); ++last) {
      if (evidence.apart(last, lag) < 0.5) continue;
      Span span{last, lag};
      if (evidence.off_ends(last, lag) < 0.2 && evidence.off_blend(last, lag) > 0.35) {
        span.kind = Transitions::Kind::wipe;
      }
      span.score = score_of(span.kind == Transitions::Kind::wipe ? wipe_weight(evidence, span)
                                                                 : dissolve_weight(evidence, span));
      if (span.score < 0.01 || !verdicts.is_free(span.first() + 1, last) ||
          is_jolt(evidence, span)) {
        continue;
      }
      verdicts.gradual_scores[span.middle()] =
          max(verdicts.gradual_scores[span.middle()], span.score);
      if (verdicts.passes(span.score)) spans.push_back(span);
    }
  }
  std::ranges::stable_sort(spans, std::greater(), &Span::score);
  for (const Span& span : spans) {
    if (!verdicts.is_free(span.first(), span.last)) continue;
    const Frame reach = length_around(evidence, span) / 2 - 1;
    verdicts.accept(span.kind, span.middle() - reach, span.middle() + reach, span.score);
    verdicts.reserve(span.first(), span.last);
  }
}

}  // namespace headrace::video
