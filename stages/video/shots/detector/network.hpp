// A small convolutional network over time, which turns the evidence about each frame into the odds
// of a transition.
#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <vector>

#include "video/shots/detector/evidence.hpp"

namespace headrace::video {

/// The network's output for one frame. Each value is a logarithm of odds.
struct Odds {
  float cut;                   ///< The frame is the first one after a cut.
  float gradual;               ///< The frame lies in a gradual transition.
  std::array<float, 3> kinds;  ///< If it does, the transition is a fade, a dissolve or a wipe.
};

/// One layer mixes a frame's evidence into channels. Each further layer adds to the channels what
/// it finds in the frame and in one frame on either side, at its dilation. The last gives the odds.
/// `scripts/shots/network.py` fits the same network.
class Network {
 public:
  static constexpr int channels = 48;
  static constexpr std::array<Frame, 6> dilations{1, 2, 4, 8, 16, 1};
  /// A frame's odds depend on the evidence about this many frames on each side. It is the sum of
  /// the dilations.
  static constexpr Frame reach = 32;

  /// Takes the built-in weights.
  Network();
  /// Reads weights in the form of `weights.inc`. Throws an `Error` if the file has another form.
  explicit Network(const std::filesystem::path& file);

  /// Returns the odds for each frame of `evidence`, which is taken to be a whole film.
  std::vector<Odds> run(std::span<const Evidence> evidence) const;

 private:
  std::vector<float> weights_;
};

}  // namespace headrace::video
