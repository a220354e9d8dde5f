#include "video/shots/detector/odds.hpp"

#include <cmath>
#include <headrace/parallel.hpp>

#include "video/shots/detector/evidence.hpp"

namespace headrace::video {
namespace {

// The reels that the network is fitted to have more small jumps and more violent motion than real
// film has, and real film has pictures that no reel resembles. So the odds of a cut are corrected
// by the size of the step. These constants were chosen on films that were left out of the fit.

/// The logarithm of the odds moves by `slope` for each unit of change, and by at most `most_shift`.
constexpr double slope = 20;
constexpr double most_shift = 2;
/// A step stands clear of others if its change is greater by this much.
constexpr double clear_prominence = 0.33;

/// Returns the largest change, in the whole or the inner picture, among the steps from `first` to
/// `last`. The range may reach past the film.
double largest_step(const Features& features, Frame first, Frame last) {
  double largest = 0;
  for (Frame frame = max<Frame>(first, 0); frame <= min(last, features.frames() - 1); ++frame) {
    largest = max(largest, max(features.change(frame, 0), features.inner_change(frame, 0)));
  }
  return largest;
}

/// Returns the largest change among the other steps within `reach` frames.
double largest_beside(const Features& features, Frame frame, Frame reach) {
  return max(largest_step(features, frame - reach, frame - 1),
             largest_step(features, frame + 1, frame + reach));
}

/// Corrects the odds of a step to an unrelated picture. If that picture lasts, a cut is likelier,
/// and in calm surroundings it is a cut whatever the network says. A blank after which the old
/// picture returns is a flash.
double odds_of_large_step(const Features& features, Frame frame, double odds) {
  const double lasting = features.lasting_change(frame, frame, features.longest_flash());
  const double shift = slope * (lasting - Features::neutral_change);
  const double shifted = odds + clamp(shift, 0.0, most_shift);
  if (features.is_blank(frame - 1) || features.is_blank(frame)) {
    return shift < 0 ? min(odds, shift) : shifted;
  }
  const bool is_calm =
      largest_beside(features, frame, features.scaled_frames(4)) < lasting - clear_prominence;
  return is_calm ? max(shifted, shift - most_shift / 2) : shifted;
}

/// Lowers the odds of a step that keeps the picture, unless it stands clear of the steps beside it,
/// as a jump cut does. A cut with a mixed frame in it is spared too: it takes two steps to replace
/// the picture.
double odds_of_small_step(const Features& features, Frame frame, double odds) {
  const double neutral =
      min(largest_beside(features, frame, 1) + clear_prominence, double{Features::neutral_change});
  const double two_steps =
      max(features.change(frame, 1), features.change(min(frame + 1, features.frames() - 1), 1));
  const double shift = max(slope * (largest_step(features, frame, frame) - neutral),
                           slope * (two_steps - Features::neutral_change) - most_shift);
  return odds + clamp(shift, -most_shift, 0.0);
}

/// Returns the least odds of a cut whose one mixed frame is `frame`. In calm surroundings, two even
/// steps to a lasting, unrelated picture are a cut whatever the network says.
double least_odds_of_mixed_cut(const Features& features, Frame frame) {
  if (frame < 1 || frame + 1 >= features.frames() ||
      features.change(frame + 1, 1) < Features::neutral_change || features.is_blank(frame - 1) ||
      features.is_blank(frame + 1)) {
    return -HUGE_VAL;
  }
  const Frame reach = features.scaled_frames(4);
  const double lasting = features.lasting_change(frame, frame + 1, features.longest_flash());
  const double beside = max(largest_step(features, frame - reach, frame - 1),
                            largest_step(features, frame + 2, frame + 1 + reach));
  const bool is_mixed = min(features.change(frame, 0), features.change(frame + 1, 0)) > lasting / 2;
  const bool is_calm = beside < lasting / 3;
  return is_mixed && is_calm ? slope * (lasting - Features::neutral_change) - most_shift / 2
                             : -HUGE_VAL;
}

float corrected_cut_odds(const Features& features, Frame frame, double odds) {
  const bool is_large = frame > 0 && features.change(frame, 0) > Features::neutral_change;
  const double corrected = is_large ? odds_of_large_step(features, frame, odds)
                                    : odds_of_small_step(features, frame, odds);
  return static_cast<float>(max(corrected, least_odds_of_mixed_cut(features, frame)));
}

}  // namespace

std::vector<Odds> odds_of(Context& context, const Features& features, const Network& network) {
  constexpr Frame piece_length = 1024;
  std::vector<Odds> odds(features.frames());
  const auto run_piece = [&](std::size_t piece) {
    const Frame first = static_cast<Frame>(piece) * piece_length;
    const Frame end = min(first + piece_length, features.frames());
    const Frame from = max<Frame>(first - Network::reach, 0);
    const std::vector<Odds> part =
        network.run(gather_evidence(features, from, min(end + Network::reach, features.frames())));
    for (Frame frame = first; frame < end; ++frame) {
      odds[frame] = part[frame - from];
      odds[frame].cut = corrected_cut_odds(features, frame, odds[frame].cut);
    }
  };
  for_each(context, divide_up(features.frames(), piece_length), run_piece, 1);
  return odds;
}

}  // namespace headrace::video
