// The base of the readers whose voxels follow one another in a file, compressed or not.
#pragma once

#include <filesystem>
#include <headrace/volume_reader.hpp>
#include <memory>
#include <string>
#include <vector>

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
};

class StreamedReader : public VolumeReader {
 public:
  StoredSlice next() override;

 protected:
  /// Opens the voxels, and throws if the file is too short for them. Call `settle_shape` first.
  void open_data(VoxelData data);

 private:
  [[noreturn]] void throw_too_short(std::uint64_t held, const char* verb) const;

  VoxelData data_;
  std::unique_ptr<ByteStream> stream_;
  std::size_t slice_bytes_ = 0;
  std::vector<std::byte> slice_;
  std::size_t slices_read_ = 0;
};

/// Returns the path of the data file that a header names. Throws unless that is a regular file in
/// or below the header's folder, even after following links, so that a header cannot copy other
/// files into a result.
std::filesystem::path data_file_beside(const std::filesystem::path& header,
                                       const std::string& name);

}  // namespace headrace::volume
