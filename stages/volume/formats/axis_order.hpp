// Permutes and flips the axes of voxels that arrive as a stream.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace headrace::volume {

/// Says where each of a volume's axes is among the stored ones, of which the first varies fastest.
struct AxisOrder {
  bool operator==(const AxisOrder&) const = default;

  std::array<std::size_t, 4> stored{0, 1, 2, 3};
  std::array<bool, 4> is_flipped{};
};

/// Gives a volume's slices in order. It holds as few voxels as the stored order allows: one slice
/// if only x and y are moved, one volume if z is, and all volumes if the fourth axis is.
class AxisReorderer {
 public:
  /// Returns the next stored voxels. They must number as many as one stored or one given slice has.
  using Source = std::function<std::span<const std::byte>()>;

  /// `shape` is that of the volume that is given.
  AxisReorderer(const std::array<std::size_t, 4>& shape, const AxisOrder& order,
                std::size_t voxel_bytes);

  std::uint64_t held_bytes() const { return (block_slices_ + gathered_slices_) * slice_bytes_; }
  /// Returns the next slice, which is valid until the next call.
  std::span<const std::byte> next(const Source& source);

 private:
  void fill_block(const Source& source);
  template <std::size_t size>
  void gather(std::size_t first, std::size_t count);

  std::array<std::size_t, 4> shape_;
  std::size_t voxel_bytes_;
  std::size_t slice_bytes_;
  std::array<std::ptrdiff_t, 4> steps_{};  ///< These are in bytes, and negative if flipped.
  std::ptrdiff_t start_ = 0;               ///< The first voxel to give is at this offset.
  std::size_t block_slices_ = 1;           ///< A block of stored voxels makes this many slices.
  std::size_t gathered_slices_ = 1;        ///< This many slices are made at once.
  std::vector<std::byte> block_;
  std::vector<std::byte> gathered_;
  std::size_t next_ = 0;
};

}  // namespace headrace::volume
