// The CPU's inner loops for histograms, which use the widest vectors available.
#pragma once

#include <cstdint>
#include <headrace/portable.hpp>
#include <span>

namespace headrace::video {

/// Returns the number of frames that is worth waking another thread for.
constexpr std::size_t frames_per_task(std::size_t frame_size) {
  return 1 + (1U << 20U) / max<std::size_t>(frame_size, 1);
}

/// Writes the histogram of `pixels` to the 256 elements of `counts`.
void count_levels(std::span<const std::uint8_t> pixels, std::uint32_t* counts);

/// One frame of `GrayFrames` or `ShiftedFrames`.
struct ShiftedFrame {
  const std::uint8_t* pixels;
  int width;
  int height;
  int views;  ///< This is 5 if the frame has shifts, and 1 otherwise.
  int shift_x;
  int shift_y;
};

/// Writes the frame's row of `BlockHistograms` to `counts`.
void count_blocks(const ShiftedFrame& frame, std::uint32_t* counts);

/// Returns the L1 distance between two histograms of 256 counts.
std::uint32_t histogram_distance(const std::uint32_t* a, const std::uint32_t* b);

}  // namespace headrace::video
