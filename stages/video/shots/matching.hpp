// Looks for each block of one sketch in another, and compares three sketches pixel by pixel.
#pragma once

#include <cstdlib>
#include <headrace/video/sketches.hpp>

namespace headrace::video {

/// How far a block is looked for: a tenth of the picture each way.
inline constexpr int reach_x = 6;
inline constexpr int reach_y = 4;
inline constexpr int shifts = (2 * reach_x + 1) * (2 * reach_y + 1);

/// A sketch's detail, with flat around it.
struct SearchArea {
  static constexpr int left = 8;
  static constexpr int pitch = Sketch::width + 2 * left;
  static constexpr int height = Sketch::height + 2 * reach_y;

  HEADRACE_ANYWHERE static int at(int x, int y) { return (y + reach_y) * pitch + left + x; }

  /// The absolute difference between a block of `detail` and the area, at one of the `shifts`.
  HEADRACE_ANYWHERE int distance(const std::uint8_t* detail, int block, int shift) const {
    const int x = block * Sketch::block_width % Sketch::width;
    const int y = block * Sketch::block_width / Sketch::width * Sketch::block_height;
    const std::uint8_t* there = &pixels[at(x + shift % (2 * reach_x + 1) - reach_x,
                                           y + shift / (2 * reach_x + 1) - reach_y)];
    int sum = 0;
    for (int row = 0; row < Sketch::block_height; ++row) {
      for (int i = 0; i < Sketch::block_width; ++i) {
        sum += std::abs(detail[(y + row) * Sketch::width + x + i] - there[row * pitch + i]);
      }
    }
    return sum;
  }

  alignas(16) std::uint8_t pixels[height * pitch];
};

/// Sums over the pixels of an earlier frame, a later one, and the one halfway between.
struct Passage {
  HEADRACE_ANYWHERE void add(std::uint8_t earlier, std::uint8_t middle, std::uint8_t later) {
    const auto gap = [](std::uint8_t a, std::uint8_t b) -> std::uint8_t {
      return headrace::max(a, b) - headrace::min(a, b);
    };
    const auto step = static_cast<std::int16_t>(later - earlier);
    const auto bend = static_cast<std::int16_t>(2 * middle - earlier - later);
    spread += std::abs(later - earlier);
    gone += std::abs(middle - earlier);
    to_go += std::abs(later - middle);
    off_ends += headrace::min(gap(middle, earlier), gap(later, middle));
    step_squared += step * step;
    bend_squared += bend * bend;
  }

  int spread = 0;
  int gone = 0;
  int to_go = 0;
  int off_ends = 0;
  int step_squared = 0;
  int bend_squared = 0;
};

/// These two are the CPU's, in the widest vectors that it has. The first sums each block's least
/// absolute difference, or its energy if that is less.
int unexplained_detail(const Sketch& sought, const Sketch& searched);
Passage passage_of(const Sketch& earlier, const Sketch& middle, const Sketch& later);

}  // namespace headrace::video
