// Helps kernels to take their samples in groups, which one instruction loads or stores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/portable.hpp>

namespace headrace::image {

/// Returns how many layers of `blocks` blocks should share a batch's frames. A block that takes
/// several frames finds its place only once, but there must be enough blocks to fill a large GPU.
inline unsigned layers_for(std::size_t frames, std::size_t blocks) {
  constexpr std::size_t enough_blocks = 8192;
  const std::size_t frames_a_block = clamp<std::size_t>(frames * blocks / enough_blocks, 1, 8);
  return static_cast<unsigned>(min<std::size_t>(divide_up(frames, frames_a_block), 65'535));
}

/// Holds `count` samples in whole words. Index it only in unrolled loops, so that it stays in
/// registers.
template <class Sample, int count>
struct alignas(count * sizeof(Sample)) SampleGroup {
  static constexpr int bits = 8 * sizeof(Sample);
  static constexpr int in_word = 32 / bits;

  /// Returns whether every group of every row of such a plane is aligned.
  static bool suits(const void* plane, int width) {
    return reinterpret_cast<std::uintptr_t>(plane) % sizeof(SampleGroup) == 0 && width % count == 0;
  }

  /// Reads from column `x` on. Past the end of the row, its last sample is repeated.
  template <bool is_aligned>
  HEADRACE_ANYWHERE static SampleGroup load(const Sample* row, int x, int width) {
    SampleGroup group{};
    if constexpr (is_aligned) {
      group = *reinterpret_cast<const SampleGroup*>(row + x);
    } else {
      HEADRACE_UNROLL
      for (int i = 0; i < count; ++i) group.set(i, row[headrace::min(x + i, width - 1)]);
    }
    return group;
  }

  template <bool is_aligned>
  HEADRACE_ANYWHERE void store(Sample* row, int x, int width) const {
    if constexpr (is_aligned) {
      *reinterpret_cast<SampleGroup*>(row + x) = *this;
    } else {
      HEADRACE_UNROLL
      for (int i = 0; i < count; ++i) {
        if (x + i < width) row[x + i] = static_cast<Sample>((*this)[i]);
      }
    }
  }

  HEADRACE_ANYWHERE int operator[](int i) const {
    return static_cast<int>(words[i / in_word] >> i % in_word * bits & ((1U << bits) - 1));
  }
  /// The sample must still be 0.
  HEADRACE_ANYWHERE void set(int i, int sample) {
    words[i / in_word] += static_cast<std::uint32_t>(sample) << i % in_word * bits;
  }

  std::uint32_t words[count / in_word];
};

}  // namespace headrace::image
