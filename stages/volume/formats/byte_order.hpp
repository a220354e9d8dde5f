// Converts voxels between big-endian and little-endian.
#pragma once

#include <algorithm>
#include <cstddef>
#include <headrace/scalar.hpp>
#include <span>

namespace headrace::volume {

inline void swap_bytes(std::span<std::byte> voxels, Scalar scalar) {
  visit(scalar, [&](auto zero) {
    for (auto at = voxels.begin(); at != voxels.end(); at += sizeof(zero)) {
      std::reverse(at, at + sizeof(zero));
    }
  });
}

}  // namespace headrace::volume
