// Predicts one line of a plane from the samples beside and above (RFC 9043, sections 3.1 to 3.7).
#pragma once

#include "video/decode/ffv1/configuration.hpp"

namespace headrace::video::ffv1 {

/// One thread's array. The arrays of a warp's threads are interleaved, so that its accesses to the
/// same index lie side by side.
template <class T>
struct Interleaved {
  HEADRACE_ANYWHERE T& operator[](int index) const { return first[index * lanes]; }
  HEADRACE_ANYWHERE Interleaved from(int index) const { return {&(*this)[index], lanes}; }

  T* first;
  int lanes;
};

/// A row of samples has room for this many past its end.
inline constexpr int row_padding = 2;

struct Line {
  /// Until it is overwritten, `current` holds the line before `above`.
  Interleaved<int> current;
  Interleaved<int> above;
  int width;
  int bits;
  /// The median predictor reads 16-bit YCbCr samples as signed (RFC 9043, section 3.3.1). For them
  /// this is 32,768, and else 0.
  int signed_bias;
};

/// `difference(context, x)` decodes a sample's difference from its prediction.
template <class Difference>
HEADRACE_ANYWHERE void decode_line(const Line& line, const Quantiser& quantiser,
                                   Difference difference) {
  const auto part = [&](int index, int step) -> int { return quantiser.parts[index][step & 0xFF]; };
  const std::uint32_t mask = (1U << line.bits) - 1;
  int top = line.above[0];
  int top_right = line.above[1];
  int top_top = line.current[0];
  int top_left = top_top;
  int left = top;
  int left_left = 0;
  for (int x = 0; x < line.width; ++x) {
    // These loads are for the next sample, so that the GPU does not wait for them.
    const int next_top_right = line.above[x + 2];
    const int next_top_top = line.current[x + 1];
    const int context = part(0, left - top_left) + part(1, top_left - top) +
                        part(2, top - top_right) + part(3, left_left - left) +
                        part(4, top_top - top);
    const int predicted =
        headrace::clamp(left + top - top_left, headrace::min(left, top), headrace::max(left, top));
    const std::uint32_t coded = difference(context < 0 ? -context : context, x);
    const std::uint32_t sum = predicted + line.signed_bias + (context < 0 ? 0 - coded : coded);
    left_left = left;
    left = static_cast<int>(sum & mask) - line.signed_bias;
    line.current[x] = left;
    top_left = top;
    top = top_right;
    top_right = next_top_right;
    top_top = next_top_top;
  }
  line.current[line.width] = left;
}

}  // namespace headrace::video::ffv1
