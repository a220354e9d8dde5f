// The base of the readers whose voxels follow one another in a file, compressed or not.
#pragma once

#include <filesystem>
#include <headrace/volume_reader.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "volume/formats/axis_order.hpp"
#include "volume/formats/byte_stream.hpp"

namespace headrace::volume {

/// Says where the voxels are, and how they are stored.
struct VoxelData {
  std::filesystem::path file;
  std::uint64_t offset = 0;
  Encoding encoding = Encoding::raw;
  /// The number of decoded bytes before the voxels, or -1 if the voxels are the file's last bytes.
  std::int64_t skip = 0;
  bool is_big_endian = false;
  StoredSlice stored{};
  AxisOrder order{};
};

class StreamedReader : public VolumeReader {
 public:
  StoredSlice next() override;
  /// Does the same as `next`, but decodes straight into `to`, which has the size of a slice.
  void read_into(std::span<std::byte> to);
  /// Returns the memory that the reader needs because the file has its axes in another order.
  std::uint64_t held_bytes() const { return reorderer_ ? reorderer_->held_bytes() : 0; }

 protected:
  /// Opens the voxels, and throws if the file is too short for them. Call `settle_shape` first.
  void open_data(VoxelData data);

 private:
  /// Returns as many voxels as a slice has, in the file's order.
  std::span<const std::byte> next_stored();
  /// Checks and swaps the bytes of a slice that has been read. `voxels` may be short.
  void finish_slice(std::span<std::byte> voxels);
  void finish_data();
  [[noreturn]] void throw_too_short(std::uint64_t held, const char* verb) const;

  VoxelData data_;
  std::unique_ptr<ByteStream> stream_;
  std::size_t slice_bytes_ = 0;
  std::vector<std::byte> slice_;
  std::size_t slices_read_ = 0;
  std::optional<AxisReorderer> reorderer_;
};

}  // namespace headrace::volume
