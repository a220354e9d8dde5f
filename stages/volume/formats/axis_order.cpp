#include "volume/formats/axis_order.hpp"

#include <cstdlib>
#include <cstring>
#include <headrace/table.hpp>

namespace headrace::volume {

AxisReorderer::AxisReorderer(const std::array<std::size_t, 4>& shape, const AxisOrder& order,
                             std::size_t voxel_bytes)
    : shape_(shape), voxel_bytes_(voxel_bytes), slice_bytes_(shape[0] * shape[1] * voxel_bytes) {
  for (std::size_t axis = 0; axis < 4; ++axis) {
    std::size_t step = voxel_bytes;
    for (std::size_t other = 0; other < 4; ++other) {
      if (order.stored[other] < order.stored[axis]) step *= shape[other];
    }
    steps_[axis] = (order.is_flipped[axis] ? -1 : 1) * static_cast<std::ptrdiff_t>(step);
    if (order.is_flipped[axis]) start_ += static_cast<std::ptrdiff_t>(step * (shape[axis] - 1));
  }
  const auto stays = [&](std::size_t axis) {
    return order.stored[axis] == axis && !order.is_flipped[axis];
  };
  block_slices_ = !stays(3) ? shape[2] * shape[3] : (!stays(2) ? shape[2] : 1);
  // If z varies faster than x or y, one cache line holds voxels of several slices.
  constexpr std::size_t slices_to_share_a_line = 16;
  if (order.stored[2] < max(order.stored[0], order.stored[1])) {
    gathered_slices_ = min(shape[2], slices_to_share_a_line);
  }
}

std::span<const std::byte> AxisReorderer::next(const Source& source) {
  if (next_ == 0) fill_block(source);
  const std::size_t z = next_ % shape_[2];
  if (z % gathered_slices_ == 0) {
    const std::size_t count = min(gathered_slices_, shape_[2] - z);
    switch (voxel_bytes_) {
      case 1: gather<1>(next_, count); break;
      case 2: gather<2>(next_, count); break;
      case 4: gather<4>(next_, count); break;
      default: gather<8>(next_, count); break;
    }
  }
  next_ = (next_ + 1) % block_slices_;
  return std::span(gathered_).subspan(z % gathered_slices_ * slice_bytes_, slice_bytes_);
}

void AxisReorderer::fill_block(const Source& source) {
  const std::size_t size = block_slices_ * slice_bytes_;
  block_.clear();
  while (block_.size() < size) {
    const std::span<const std::byte> piece = source();
    // A compressed file may hold far less than its header says, so it must first give a part.
    if (block_.size() + piece.size() >= size / 16) block_.reserve(size);
    block_.insert(block_.end(), piece.begin(), piece.end());
  }
  gathered_.resize(gathered_slices_ * slice_bytes_);
}

/// Copies in tiles, so that each cache line is fetched once whichever axis varies fastest.
template <std::size_t size>
void AxisReorderer::gather(std::size_t first, std::size_t count) {
  constexpr std::size_t tile = 32;
  const auto [width, height, depth, volumes] = shape_;
  const std::ptrdiff_t step = steps_[0];
  const std::size_t tile_width = std::abs(step) < std::abs(steps_[1]) && count == 1 ? width : tile;
  const auto along = [&](int axis, std::size_t index) {
    return steps_[axis] * static_cast<std::ptrdiff_t>(index);
  };
  const std::byte* corner = &block_[start_ + along(2, first % depth) + along(3, first / depth)];
  for (std::size_t top = 0; top < height; top += tile) {
    for (std::size_t left = 0; left < width; left += tile_width) {
      const auto length = static_cast<std::ptrdiff_t>(min(tile_width, width - left));
      for (std::size_t y = top; y < min(top + tile, shape_[1]); ++y) {
        for (std::size_t z = 0; z < count; ++z) {
          const std::byte* from = corner + along(0, left) + along(1, y) + along(2, z);
          std::byte* to = &gathered_[((z * height + y) * width + left) * size];
          if (step == size) {
            std::memcpy(to, from, length * size);
            continue;
          }
          for (std::ptrdiff_t x = 0; x < length; ++x) {
            std::memcpy(to + x * size, from + x * step, size);
          }
        }
      }
    }
  }
}

}  // namespace headrace::volume
