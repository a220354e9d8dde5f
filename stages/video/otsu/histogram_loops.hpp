// The CPU's inner loops for histograms, in the widest vectors that it has.
#pragma once

#include <cstdint>
#include <headrace/portable.hpp>
#include <span>

namespace headrace::video {

/// How many frames are worth waking another thread for.
constexpr std::size_t frames_a_task(std::size_t frame_size) {
  return 1 + (1U << 20U) / max<std::size_t>(frame_size, 1);
}

/// Sets 256 counts.
void count_levels(std::span<const std::uint8_t> pixels, std::uint32_t* counts);

struct ShiftedFrame {
  const std::uint8_t* pixels;
  int width;
  int height;
  int views;  ///< 1, or 5 with the shifts.
  int shift_x;
  int shift_y;
};

/// Sets one row of `BlockHistograms`.
void count_blocks(const ShiftedFrame& frame, std::uint32_t* counts);

/// The L1 distance between two histograms of 256 counts.
std::uint32_t histogram_distance(const std::uint32_t* a, const std::uint32_t* b);

}  // namespace headrace::video
