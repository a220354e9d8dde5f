// Makes volumes for tests.
#pragma once

#include <array>
#include <cmath>
#include <headrace/volume/slab.hpp>
#include <random>

#include "support/stages.hpp"

namespace headrace::test {

/// Returns one slab of uniform noise from -1,000 to 3,000, whose rows are padded with NaN.
inline Slab noise_volume(std::array<std::size_t, 4> shape, std::size_t pitch, std::uint32_t seed) {
  const auto layout = std::make_shared<VolumeLayout>();
  layout->shape = shape;
  layout->has_fourth_axis = shape[3] > 1;
  auto slab = make_batch<Slab>(layout->slices(), layout, pitch);
  std::mt19937 random(seed);
  for (std::size_t i = 0; i < slab.voxels().size(); ++i) {
    slab.voxels()[i] =
        i % pitch < shape[0] ? std::uniform_real_distribution<float>(-1000, 3000)(random) : NAN;
  }
  return slab;
}

}  // namespace headrace::test
