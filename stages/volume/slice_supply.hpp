// Turns a reader's slices into those of a slab, with the slab's type, pitch and order of axes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <headrace/volume/conversion.hpp>
#include <headrace/volume_reader.hpp>
#include <optional>
#include <vector>

#include "volume/formats/axis_order.hpp"
#include "volume/formats/streamed_reader.hpp"

namespace headrace::volume {

class SliceSupply {
 public:
  /// With `masks_padding`, the padding becomes NaN, and the type must be a real one.
  SliceSupply(VolumeReader& reader, const VoxelType& type, bool masks_padding,
              const AxisOrder& order)
      : reader_(reader),
        streamed_(dynamic_cast<StreamedReader*>(&reader)),
        type_(type),
        masks_padding_(masks_padding) {
    for (std::size_t axis = 0; axis < 4; ++axis) {
      shape_[axis] = reader.layout.shape[order.stored[axis]];
    }
    if (order != AxisOrder()) reorderer_.emplace(shape_, order, size_of(type.scalar));
  }

  /// Returns the memory that it takes to put the axes in order.
  std::uint64_t held_bytes() const {
    return (reorderer_ ? reorderer_->held_bytes() : 0) +
           (streamed_ != nullptr ? streamed_->held_bytes() : 0);
  }

  /// Writes the next slice to `to`, with `pitch` voxels from one row to the next.
  ConversionLosses next(std::byte* to, std::size_t pitch) {
    if (!reorderer_ && pitch == shape_[0]) return read_packed({to, stored_bytes()});
    ConversionLosses losses;
    const auto source = [&] {
      packed_.resize(stored_bytes());
      losses += read_packed(packed_);
      return std::span<const std::byte>(packed_);
    };
    const std::byte* from = (reorderer_ ? reorderer_->next(source) : source()).data();
    const std::size_t size = size_of(type_.scalar);
    for (std::size_t y = 0; y < shape_[1]; ++y, from += shape_[0] * size, to += pitch * size) {
      std::fill(std::copy_n(from, shape_[0] * size, to), to + pitch * size, std::byte());
    }
    return losses;
  }

 private:
  std::size_t stored_voxels() const { return reader_.layout.width() * reader_.layout.height(); }
  std::size_t stored_bytes() const { return stored_voxels() * size_of(type_.scalar); }

  ConversionLosses read_packed(std::span<std::byte> to) {
    if (streamed_ != nullptr && reader_.voxel_type == type_) {
      streamed_->read_into(to);
      return {};
    }
    const StoredSlice stored = reader_.next();
    VoxelType from{stored.scalar, stored.slope, stored.intercept};
    if (from == type_) from = {stored.scalar};
    const ConversionLosses losses =
        convert_voxels(stored.bytes, from, stored_voxels(), to.data(), type_.scalar);
    if (masks_padding_ && stored.padding[0] <= stored.padding[1]) mask_padding(stored, to.data());
    return losses;
  }

  void mask_padding(const StoredSlice& stored, std::byte* to) const {
    const bool is_double = type_.scalar == Scalar::float64;
    const std::size_t count = stored_voxels();
    visit(stored.scalar, [&](auto zero) {
      for (std::size_t i = 0; i < count; ++i) {
        const auto number =
            static_cast<double>(load_unaligned<decltype(zero)>(stored.bytes + i * sizeof(zero)));
        if (number < stored.padding[0] || number > stored.padding[1]) continue;
        if (is_double) {
          reinterpret_cast<double*>(to)[i] = NAN;
        } else {
          reinterpret_cast<float*>(to)[i] = NAN;
        }
      }
    });
  }

  VolumeReader& reader_;
  StreamedReader* streamed_;  ///< Such a reader decodes into the slab, which saves a copy.
  VoxelType type_;
  bool masks_padding_;
  std::array<std::size_t, 4> shape_{};
  std::optional<AxisReorderer> reorderer_;
  std::vector<std::byte> packed_;
};

}  // namespace headrace::volume
