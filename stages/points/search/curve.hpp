// Hilbert and Morton curves, which put points in an order that mostly keeps neighbours together.
#pragma once

#include <headrace/points/box.hpp>
#include <headrace/points/cloud.hpp>

namespace headrace::points {

struct Curve {
  /// Returns the point's place along the curve, in at most `bits` bits. The curve fills the cube
  /// that starts at `frame`'s minimum corner and has its longest side.
  template <std::size_t D>
  HEADRACE_ANYWHERE std::uint64_t code_of(const PointN<D>& point, const BoundingBoxN<D>& frame,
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

  /// The Hilbert curve never jumps, so any range of it has a tight box. A default `Curve` is
  /// Morton's.
  static Curve hilbert(int dimensions) {
    Curve curve{dimensions, true};
    for (int axis = 0; axis < dimensions; ++axis) curve.ranks[axis] = dimensions - 1 - axis;
    return curve;
  }

  int dimensions = 3;
  bool is_hilbert = false;
  /// These say where each axis's bit goes in a digit of the code.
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
