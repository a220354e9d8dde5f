// A mask as one bit for each voxel, and its runs. A run is a stretch of marked voxels along x
// within one 64-bit word. Runs are numbered in the order of the voxels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/bits.hpp>
#include <headrace/portable.hpp>

namespace headrace::volume {

using MaskWord = std::uint64_t;
inline constexpr int word_bits = 64;

/// Returns how many bits are set at the low end of the word, before the first clear one.
HEADRACE_ANYWHERE inline int trailing_ones(MaskWord word) {
  return ~word == 0 ? word_bits : lowest_bit(~word);
}

/// Returns the first bit of each run.
HEADRACE_ANYWHERE inline MaskWord run_starts(MaskWord word) { return word & ~(word << 1U); }

/// Points to a whole volume's words on the stage's device. Each row of voxels starts a new word.
struct MaskRuns {
  /// Returns the number of the run that holds a marked bit.
  HEADRACE_ANYWHERE std::uint32_t run_at(std::size_t word, int bit) const {
    return first_runs[word] + count_bits(run_starts(words[word]) << (word_bits - 1 - bit)) - 1;
  }

  /// Calls `body(run, x, length)` for each run of a row.
  template <class Body>
  HEADRACE_ANYWHERE void each_in_row(std::size_t row, Body body) const {
    for (std::size_t i = 0; i < words_per_row; ++i) {
      const MaskWord word = words[row * words_per_row + i];
      std::uint32_t run = first_runs[row * words_per_row + i];
      for (MaskWord starts = run_starts(word); starts != 0; starts &= starts - 1) {
        const int bit = lowest_bit(starts);
        body(run++, static_cast<std::uint32_t>(i * word_bits + bit), trailing_ones(word >> bit));
      }
    }
  }

  MaskWord* words;
  std::uint32_t* first_runs;  ///< This is the number of each word's first run.
  std::size_t words_per_row;
  std::size_t height;
  std::size_t depth;  ///< This counts the slices of one volume along the fourth axis.
  std::size_t rows;   ///< This counts the rows of all slices.
};

}  // namespace headrace::volume
