// Generates reproducible test frames that contain cuts.
#pragma once

#include <random>

#include "support/rig.hpp"

namespace headrace::test {

/// Returns grainy, drifting gradients with a black bar on top. The brightness jumps every seven
/// frames.
inline Frames sample_film(const PictureFormat& format, std::size_t count, unsigned seed) {
  auto frames = make_batch<Frames>(count, format);
  std::mt19937 random(seed);
  for (int plane = 0; plane < format.planes(); ++plane) {
    const std::size_t width = format.plane_width(plane);
    const std::size_t height = format.plane_height(plane);
    std::size_t base = 0;
    for (std::size_t i = 0; i < count * width * height; ++i) {
      const std::size_t frame = i / (width * height);
      if (i % (7 * width * height) == 0) base = random() % 180;
      const std::size_t y = i / width % height;
      const std::size_t level =
          y < height / 6 ? random() % 20 : base + (i % width + frame + y) % 60 + random() % 16;
      const std::size_t sample = level << (format.bits - 8) | random() % (1U << (format.bits - 8));
      if (format.bits > 8) {
        frames.plane<std::uint16_t>(plane)[i] = static_cast<std::uint16_t>(sample);
      } else {
        frames.plane<std::uint8_t>(plane)[i] = static_cast<std::uint8_t>(sample);
      }
    }
  }
  return frames;
}

}  // namespace headrace::test
