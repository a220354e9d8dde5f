// Curves that fill a cube, and so put points in an order in which neighbours are mostly near.
#pragma once

#include <headrace/points/box.hpp>

namespace headrace::points {

struct Curve {
  /// A place along the curve through the cube at `frame`'s least corner, in at most `bits` bits.
  template <std::size_t D>
  HEADRACE_ANYWHERE std::uint64_t code_of(const Point<D>& point, const BoxOf<D>& frame,
                                          int bits) const {
    const int depth = bits / dimensions;
    const double cells = 1U << depth;
    const double side = frame.longest_side();
    std::array<std::uint32_t, D> cell{};
    for (std::size_t axis = 0; axis < D; ++axis) {
      const double place = ((point[axis] - frame.low[axis]) / side * scale + shift) * cells;
      cell[axis] = static_cast<std::uint32_t>(place < cells ? place : cells - 1);
    }
    if (is_hilbert) turn(cell, depth);
    std::uint64_t code = 0;
    for (int bit = depth - 1; bit >= 0; --bit) {
      std::uint32_t digit = 0;
      for (std::size_t axis = 0; axis < D; ++axis) {
        if (has(axis)) digit |= (cell[axis] >> bit & 1U) << ranks[axis];
      }
      code = code << dimensions | digit;
    }
    for (int step = 1; is_hilbert && step < 64; step *= 2) code ^= code >> step;
    return code;
  }

  /// Hilbert's curve never jumps, so any stretch of it has a tight box. The other is Morton's.
  static Curve hilbert(int dimensions) {
    Curve curve{dimensions, true};
    for (int axis = 0; axis < dimensions; ++axis) curve.ranks[axis] = dimensions - 1 - axis;
    return curve;
  }

  int dimensions = 3;
  bool is_hilbert = false;
  /// Where each axis's bit goes in a digit of the code.
  std::array<int, Coordinates::most_dimensions> ranks{0, 1, 2, 3, 4, 5, 6, 7};
  double scale = 1;
  double shift = 0;

 private:
  HEADRACE_ANYWHERE bool has(std::size_t axis) const { return static_cast<int>(axis) < dimensions; }

  /// Mirrors and swaps the axes within each octant as the curve does (Skilling, 2004). The
  /// interleaved bits are then the Gray code of the place on the curve.
  template <std::size_t D>
  HEADRACE_ANYWHERE void turn(std::array<std::uint32_t, D>& cell, int depth) const {
    for (int bit = depth - 1; bit > 0; --bit) {
      const std::uint32_t finer = (1U << bit) - 1;
      for (std::size_t axis = 0; axis < D; ++axis) {
        if (!has(axis)) continue;
        const std::uint32_t mirrored = -(cell[axis] >> bit & 1U) & finer;
        const std::uint32_t swapped = (cell[0] ^ cell[axis]) & (finer ^ mirrored);
        cell[0] ^= mirrored | swapped;
        cell[axis] ^= swapped;
      }
    }
  }
};

}  // namespace headrace::points
