// Turns each frame's odds into transitions. Every peak in the odds is a candidate, and candidates
// that claim the same frames compete by score.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "video/shots/detector/detections.hpp"

namespace headrace::video {
namespace {

/// Cuts are more than this many frames apart.
constexpr Frame cut_gap = 2;
/// The ends of a gradual transition are uncertain, so it keeps this many more frames clear, at 25 a
/// second.
constexpr Frame gradual_gap = 3;
/// A blank of this many frames, at 25 a second, is a shot of its own.
constexpr Frame longest_hold = 25;

/// A gradual transition reaches at most this many frames from its peak, which bounds the work for
/// each peak.
constexpr Frame longest_half = 256;

struct Candidate {
  /// The frames of a gradual transition share their evidence, which overstates its odds. Against a
  /// cut, half of their logarithm counts.
  float rank() const { return is_cut ? odds : odds / 2; }

  Frame peak;
  float odds;
  bool is_cut;
};

/// Returns whether a cut only borders a few blank frames. At a splice they belong to the shot
/// before them, and at either end of the film to the shot next to them.
bool borders_brief_blank(const Features& features, std::span<const Odds> odds,
                         const Detections& detections, Frame cut) {
  const Frame brief = features.longest_flash();
  if (cut < brief && features.is_blank(0) && features.is_blank(cut - 1)) return true;
  for (Frame next = cut + 1; next < cut + brief && features.is_blank(next - 1); ++next) {
    if (next == features.frames()) return true;
    if (!features.is_blank(next) && detections.passes(score_of(odds[next].cut))) return true;
  }
  return false;
}

std::vector<Candidate> find_candidates(const Features& features, std::span<const Odds> odds,
                                       const Detections& detections) {
  std::vector<Candidate> candidates;
  for (Frame frame = 1; frame < features.frames(); ++frame) {
    const Odds& own = odds[frame];
    if (detections.passes(score_of(own.cut)) &&
        !borders_brief_blank(features, odds, detections, frame)) {
      candidates.push_back({frame, own.cut, true});
    }
    const bool is_peak = own.gradual >= odds[frame - 1].gradual &&
                         own.gradual >= odds[min(frame + 1, features.frames() - 1)].gradual;
    if (is_peak && detections.passes(score_of(own.gradual))) {
      candidates.push_back({frame, own.gradual, false});
    }
  }
  return candidates;
}

struct Run {
  Frame first;
  Frame last;
};

/// Returns the frames around `peak` whose probability of lying in a gradual transition is at least
/// `share` of the peak's.
Run run_around(std::span<const Odds> odds, Frame peak, double share) {
  const auto probability = [&](Frame frame) {
    return 1 / (1 + std::exp(-double{odds[frame].gradual}));
  };
  const double least = share * probability(peak);
  Run run{peak, peak};
  while (run.first > max<Frame>(peak - longest_half, 1) && probability(run.first - 1) >= least) {
    --run.first;
  }
  while (run.last < min(peak + longest_half, std::ssize(odds) - 1) &&
         probability(run.last + 1) >= least) {
    ++run.last;
  }
  return run;
}

Transitions::Kind kind_of(std::span<const Odds> odds, Run run) {
  constexpr std::array kinds{Transitions::Kind::fade, Transitions::Kind::dissolve,
                             Transitions::Kind::wipe};
  std::array<double, kinds.size()> sums{};
  for (Frame frame = run.first; frame <= run.last; ++frame) {
    for (std::size_t kind = 0; kind < sums.size(); ++kind) sums[kind] += odds[frame].kinds[kind];
  }
  return kinds[std::ranges::max_element(sums) - sums.begin()];
}

/// Returns whether the film opens or closes on this run, with no more than a brief blank beyond it.
/// Such a fade does not separate two shots.
bool is_at_an_end(const Features& features, Run run) {
  const auto is_faded = [&](Frame first, Frame last, Frame lit) {
    bool faded = last - first < features.scaled_frames(longest_hold);
    for (Frame frame = first; faded && frame <= last; ++frame) {
      faded = features.contrast(frame) < features.contrast(lit) / 2;
    }
    return faded;
  };
  const Frame end = features.frames() - 1;
  return is_faded(0, run.first - 1, run.last) || is_faded(min(run.last + 1, end), end, run.first);
}

/// Returns whether any two frames of the run show unrelated pictures. Otherwise it is a slow change
/// within one shot, however much it looks like a dissolve.
bool changes_picture(const Features& features, Run run) {
  for (int lag = 0; lag < FrameChanges::lag_count; ++lag) {
    for (Frame last = run.first + FrameChanges::lag(lag); last <= run.last; ++last) {
      if (max(features.change(last, lag), features.inner_change(last, lag)) >
          Features::neutral_change) {
        return true;
      }
    }
  }
  return false;
}

void choose_gradual(const Features& features, std::span<const Odds> odds,
                    const Candidate& candidate, Detections& detections) {
  if (!detections.is_free(candidate.peak, candidate.peak)) return;
  const Run run = run_around(odds, candidate.peak, 0.5);
  const Frame gap = features.scaled_frames(gradual_gap);
  const Run wider{max<Frame>(run.first - gap, 0), min(run.last + gap, features.frames() - 1)};
  if (!detections.is_free(wider.first - cut_gap, wider.last + cut_gap) ||
      !changes_picture(features, wider)) {
    return;
  }
  if (!is_at_an_end(features, run)) {
    detections.accept(kind_of(odds, run), run.first, run.last, score_of(candidate.odds));
  }
  detections.reserve(wider.first, wider.last);
}

}  // namespace

void choose_candidates(const Features& features, std::span<const Odds> odds,
                       Detections& detections) {
  std::vector<Candidate> candidates = find_candidates(features, odds, detections);
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::rank);
  for (const Candidate& candidate : candidates) {
    if (!candidate.is_cut) {
      choose_gradual(features, odds, candidate, detections);
    } else if (detections.is_free(candidate.peak - cut_gap, candidate.peak + cut_gap)) {
      detections.accept(Transitions::Kind::cut, candidate.peak, candidate.peak,
                        score_of(candidate.odds));
    }
  }
}

}  // namespace headrace::video
