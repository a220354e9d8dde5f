// The evidence about each frame, which is the input of the network that scores transitions.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "video/shots/detector/features.hpp"

namespace headrace::video {

/// Holds what is known about one frame, and about the step from the frame before it. Every value is
/// a byte. Values that span orders of magnitude are logarithms, so that a difference between two of
/// them is a ratio.
struct Evidence {
  /// How far apart two frames are: the change, the change of the inner picture, and the differences
  /// in detail without a motion search, in pixels, in tones and in colour.
  using Distances = std::array<std::uint8_t, 6>;

  /// A comparison of two frames. `course` describes the way from one to the other: how the middle
  /// frame relates to them, and how the contrast runs.
  struct Span {
    Distances distances;
    std::array<std::uint8_t, 7> course;
  };

  /// There is one span for each lag. It is centred on the step, as far as the film's ends allow.
  std::array<Span, FrameChanges::lag_count> spans;
  /// These are the least distances across the step within three frames, a flash and a slow flash.
  /// They are small if the picture returns.
  std::array<Distances, 3> lasting;
  /// These are the largest distances among the few steps before this one, and among those after it.
  std::array<Distances, 2> beside;
  /// These are the frame's level, contrast, sharpness and deviation, the step's changes in level
  /// and contrast and its new blocks, and the frame rate.
  std::array<std::uint8_t, 8> own;
};

/// Returns the evidence about the frames from `first` up to, but not including, `end`.
std::vector<Evidence> gather_evidence(const Features& features, Frame first, Frame end);

}  // namespace headrace::video
