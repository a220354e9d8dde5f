#pragma once

#include <cstdint>
#include <headrace/portable.hpp>

namespace headrace::points {

/// Returns the place of the lowest bit that is set. `bits` must not be 0.
HEADRACE_ANYWHERE inline int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

}  // namespace headrace::points
