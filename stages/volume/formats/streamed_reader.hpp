// For the formats whose voxels follow one another in a file, compressed or not.
#pragma once

#include <headrace/random_file.hpp>
#include <headrace/volume_reader.hpp>

namespace headrace::volume {

/// `deflate` is gzip's form or zlib's.
enum class Packing : std::uint8_t { none, deflate, bzip2, text };

/// A file's bytes from some offset on, unpacked. Text gives a double for each number.
class ByteStream {
 public:
  static std::unique_ptr<ByteStream> open(const std::filesystem::path& file, std::uint64_t offset,
                                          Packing packing);
  virtual ~ByteStream() = default;

  /// Returns how many bytes there were, which is fewer only at the end.
  virtual std::size_t read(std::span<std::byte> to) = 0;
  /// It cannot hold more than this.
  virtual std::uint64_t most_bytes() const = 0;
};

struct VoxelData {
  std::filesystem::path file;
  std::uint64_t offset = 0;
  Packing packing = Packing::none;
  std::int64_t skip = 0;  ///< Unpacked bytes before the voxels; -1 if the voxels end the file.
  bool is_big_endian = false;
  StoredSlice stored{};
};

class StreamedReader : public VolumeReader {
 public:
  StoredSlice next() override;

 protected:
  /// Once the shape is settled.
  void open_data(VoxelData data);

 private:
  [[noreturn]] void fail_short(std::uint64_t held, const char* verb) const;

  VoxelData data_;
  std::unique_ptr<ByteStream> stream_;
  std::size_t slice_bytes_ = 0;
  std::vector<std::byte> slice_;
  std::size_t slices_read_ = 0;
};

/// The data file that a header names. Throws unless it is a regular file in or below the header's
/// folder, also once links are followed, so that a header cannot copy other files into a result.
std::filesystem::path data_file_beside(const std::filesystem::path& header,
                                       const std::string& name);

}  // namespace headrace::volume
