#include "video/shots/detector/odds.hpp"

#include <headrace/parallel.hpp>

#include "video/shots/detector/evidence.hpp"

namespace headrace::video {
namespace {

/// Returns what to add to the network's odds of a cut. The reels that it is fitted to have more
/// small jumps and more violent motion than real film has. So a lasting step to an unrelated
/// picture is likelier to be a cut than the network says. A step that keeps the picture is less
/// likely, unless it stands well above the steps beside it. The constants were chosen on films that
/// were left out of the fit.
float cut_correction(const Features& features, Frame frame) {
  constexpr double most = 2;
  constexpr double slope = 20;
  constexpr double clear_prominence = 0.33;
  if (features.change(frame, 0) > Features::neutral_change) {
    const double lasting = features.lasting_change(frame, frame, features.longest_flash());
    return static_cast<float>(clamp(slope * (lasting - Features::neutral_change), 0.0, most));
  }
  const auto step = [&](Frame at) {
    return at >= 0 && at < features.frames()
               ? max(features.change(at, 0), features.inner_change(at, 0))
               : 0;
  };
  const double neutral = min(max(step(frame - 1), step(frame + 1)) + clear_prominence,
                             double{Features::neutral_change});
  // A cut with a mixed frame in it takes two steps to replace the picture.
  const double two_steps =
      max(features.change(frame, 1), features.change(min(frame + 1, features.frames() - 1), 1));
  return static_cast<float>(
      clamp(slope * max(step(frame) - neutral, two_steps - Features::neutral_change - most / slope),
            -most, 0.0));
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
      odds[frame].cut += cut_correction(features, frame);
    }
  };
  for_each(context, divide_up(features.frames(), piece_length), run_piece, 1);
  return odds;
}

}  // namespace headrace::video
