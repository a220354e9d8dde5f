// This header finds and counts the set bits of a word, on either device.
#pragma once

#include <cstdint>
#include <headrace/portable.hpp>

namespace headrace {

/// These two return the place of the lowest bit that is set. `word` must not be 0.
HEADRACE_ANYWHERE inline int lowest_bit(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(word)) - 1;
#else
  return __builtin_ctz(word);
#endif
}

HEADRACE_ANYWHERE inline int lowest_bit(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(word)) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

HEADRACE_ANYWHERE inline int count_bits(std::uint64_t word) {
#ifdef __CUDA_ARCH__
  return __popcll(word);
#else
  return __builtin_popcountll(word);
#endif
}

}  // namespace headrace
