// Makes masks, whose voxels are bytes that hold 0 or 1.
#pragma once

#include <cstdint>
#include <headrace/volume/slab.hpp>

#include "volume/derived_layout.hpp"
#include "volume/voxel_loops.hpp"

namespace headrace::volume {

template <class T, class Test>
void test_voxels(Context& context, const Slab& slab, Test test, Slab& mask) {
  const T* from = slab.numbers<T>().data();
  std::uint8_t* to = mask.numbers<std::uint8_t>().data();
  const VoxelType type = slab.voxel_type;
  const std::size_t pitch = slab.pitch;
  const std::size_t width = mask.pitch;
  const auto test_voxel = [=] HEADRACE_ANYWHERE(int x, std::size_t row) {
    const auto number = static_cast<double>(from[row * pitch + x]);
    to[row * width + x] = test(number * type.slope + type.intercept) ? 1 : 0;
  };
  for_each_voxel(context, slab.count * slab.layout->height(), width, test_voxel);
}

/// Returns a mask of the voxels for whose value `test` is true.
template <class Test>
Slab mask_where(Context& context, const Slab& slab, Test test) {
  auto mask = context.allocate<Slab>(slab.count, as_labels(*slab.layout), slab.layout->width(),
                                     VoxelType{Scalar::uint8});
  mask.first = slab.first;
  visit(slab.voxel_type.scalar,
        [&](auto zero) { test_voxels<decltype(zero)>(context, slab, test, mask); });
  return mask;
}

}  // namespace headrace::volume
