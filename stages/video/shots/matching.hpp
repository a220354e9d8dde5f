// The inner loops of `video.changes`: block matching between two sketches, and sums over the pixels
// of three.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <headrace/video/sketches.hpp>
#include <span>

namespace headrace::video {

/// The search radius of a block in pixels, which is about a tenth of the picture.
inline constexpr int search_radius_x = 6;
inline constexpr int search_radius_y = 4;
inline constexpr int shift_count = (2 * search_radius_x + 1) * (2 * search_radius_y + 1);

/// A sketch's detail, padded with `Sketch::flat` so that the search needs no bounds checks.
struct SearchArea {
  static constexpr int left = 8;
  static constexpr int pitch = Sketch::width + 2 * left;
  static constexpr int height = Sketch::height + 2 * search_radius_y;

  HEADRACE_ANYWHERE static int at(int x, int y) { return (y + search_radius_y) * pitch + left + x; }

  /// Returns the sum of absolute differences between one block of `detail` and this area. `shift`
  /// is the index of the displacement, below `shift_count`.
  HEADRACE_ANYWHERE int distance(const std::uint8_t* detail, int block, int shift) const {
    const int x = block * Sketch::block_width % Sketch::width;
    const int y = block * Sketch::block_width / Sketch::width * Sketch::block_height;
    const std::uint8_t* there =
        &pixels[at(x + shift % (2 * search_radius_x + 1) - search_radius_x,
                   y + shift / (2 * search_radius_x + 1) - search_radius_y)];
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

/// Sums over the pixels of an earlier frame, a later one, and the middle frame halfway between
/// them. `step` is the first difference over time, and `bend` the second.
struct TripleSums {
  HEADRACE_ANYWHERE void add(std::uint8_t earlier, std::uint8_t middle, std::uint8_t later) {
    const auto gap = [](std::uint8_t a, std::uint8_t b) -> std::uint8_t {
      return headrace::max(a, b) - headrace::min(a, b);
    };
    const auto step = static_cast<std::int16_t>(later - earlier);
    const auto bend = static_cast<std::int16_t>(2 * middle - earlier - later);
    spread += std::abs(later - earlier);
    earlier_to_middle += std::abs(middle - earlier);
    middle_to_later += std::abs(later - middle);
    off_ends += headrace::min(gap(middle, earlier), gap(later, middle));
    step_squared += step * step;
    bend_squared += bend * bend;
    const auto twice_bent = static_cast<std::int16_t>(2 * std::abs(bend));
    blended +=
        headrace::max<std::int16_t>(static_cast<std::int16_t>(gap(later, earlier) - twice_bent), 0);
  }

  /// Adds pixel `i` of the three sketches.
  HEADRACE_ANYWHERE void add(const Sketch& earlier, const Sketch& middle, const Sketch& later,
                             int i) {
    add(earlier.gray[i], middle.gray[i], later.gray[i]);
    in_place += std::abs(later.detail[i] - earlier.detail[i]);
  }

  int spread = 0;  ///< The distance from the earlier frame to the later.
  int earlier_to_middle = 0;
  int middle_to_later = 0;
  int off_ends = 0;  ///< The distance from each middle pixel to the nearer of the other two.
  int step_squared = 0;
  int bend_squared = 0;
  int blended = 0;   ///< The sum of the steps, each less twice its bend, where that is positive.
  int in_place = 0;  ///< The distance from the earlier frame's detail to the later frame's.
};

/// Gives each block of `sought` the distance to its best match in `searched`, or the block's energy
/// if that is less. It runs on the CPU, in the widest vectors available.
void match_blocks(const Sketch& sought, const Sketch& searched,
                  std::span<int, Sketch::blocks> residuals);

/// Adds up all pixels of the three sketches on the CPU, in the widest vectors available.
TripleSums sum_triple(const Sketch& earlier, const Sketch& middle, const Sketch& later);

}  // namespace headrace::video
