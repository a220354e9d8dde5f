// The inverse DCT of one block. The standard allows any accurate one, but frame checksums need
// libavcodec's samples, so this has the same fixed-point weights and rounds at the same places.
#pragma once

#include <cstdint>
#include <headrace/portable.hpp>

namespace headrace::video::prores {

template <int bits>
class InverseDct {
 public:
  /// Turns dequantised coefficients into samples, in place. Returns false if a value on the way is
  /// so large that libavcodec's result would depend on the processor.
  static HEADRACE_ANYWHERE bool transform(int (&block)[64]) {
    constexpr int largest = 24'000;
    bool fits = true;
    for (int row = 0; row < 8; ++row) {
      int* values = block + 8 * row;
      int others = 0;
      for (int i = 1; i < 8; ++i) others |= values[i];
      const int flat = (values[0] + 1) >> 1;
      fits = fits && values[0] < INT16_MAX;
      pass(values, 1, 1U << (row_shift - 1), row_shift);
      for (int i = 0; i < 8; ++i) {
        if (bits == 12 && others == 0) values[i] = flat;  // At 10 bits the two are equal.
        fits = fits && values[i] <= largest && values[i] >= -largest;
      }
    }
    // This lifts the samples to the middle of their range, and rounds them.
    constexpr std::uint32_t lift = weight(4) * (8192 + (1U << (column_shift - 1)) / weight(4));
    for (int column = 0; column < 8; ++column) pass(block + column, 8, lift, column_shift);
    for (int& sample : block) sample = headrace::clamp(sample, 4, (1 << bits) - 5);
    return fits;
  }

 private:
  static constexpr int row_shift = bits == 10 ? 15 : 16;
  static constexpr int column_shift = bits == 10 ? 18 : 17;

  /// The square root of 2 times cos(k π / 16), scaled by 2^14 at 10 bits and by 2^15 at 12.
  static constexpr HEADRACE_ANYWHERE std::uint32_t weight(int k) {
    constexpr std::uint32_t at_10[] = {0, 22'725, 21'407, 19'265, 16'384, 12'873, 8'867, 4'520};
    constexpr std::uint32_t at_12[] = {0, 45'451, 42'813, 38'531, 32'767, 25'746, 17'734, 9'041};
    return bits == 10 ? at_10[k] : at_12[k];
  }

  /// The weight of frequency `u` in sample `x`, modulo 2^32.
  static constexpr HEADRACE_ANYWHERE std::uint32_t basis(int u, int x) {
    const int turn = u == 0 ? 4 : (2 * x + 1) * u % 32;
    const int angle = turn > 16 ? 32 - turn : turn;
    return angle < 8 ? weight(angle) : 0 - weight(16 - angle);
  }

  /// Even frequencies are symmetric about the middle and odd ones are not, so each sum serves
  /// twice.
  template <int x>
  static HEADRACE_ANYWHERE void pair(const std::uint32_t (&in)[8], int* out, int step,
                                     std::uint32_t bias, int shift) {
    constexpr std::uint32_t w[] = {basis(0, x), basis(1, x), basis(2, x), basis(3, x),
                                   basis(4, x), basis(5, x), basis(6, x), basis(7, x)};
    const std::uint32_t even = bias + w[0] * in[0] + w[2] * in[2] + w[4] * in[4] + w[6] * in[6];
    const std::uint32_t odd = w[1] * in[1] + w[3] * in[3] + w[5] * in[5] + w[7] * in[7];
    out[x * step] = static_cast<int>(even + odd) >> shift;
    out[(7 - x) * step] = static_cast<int>(even - odd) >> shift;
  }

  static HEADRACE_ANYWHERE void pass(int* values, int step, std::uint32_t bias, int shift) {
    std::uint32_t in[8];
    for (int u = 0; u < 8; ++u) in[u] = values[u * step];
    pair<0>(in, values, step, bias, shift);
    pair<1>(in, values, step, bias, shift);
    pair<2>(in, values, step, bias, shift);
    pair<3>(in, values, step, bias, shift);
  }
};

}  // namespace headrace::video::prores
