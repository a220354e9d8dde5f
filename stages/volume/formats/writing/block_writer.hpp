// Writes a stream of bytes, which it prepares and compresses in blocks on all cores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <headrace/context.hpp>
#include <memory>
#include <mutex>
#include <ostream>
#include <span>
#include <vector>

namespace headrace::volume {

enum class Compression : std::uint8_t { none, gzip, zlib };

/// A compressed block ends on a byte boundary and refers to no other block, so the blocks form one
/// ordinary stream. They have a fixed size, so the file is the same however the bytes arrive.
class BlockWriter {
 public:
  /// Returns the bytes from `offset` on, as many as `room` has. It may put them into `room`, or
  /// return their own address. Several threads call it at once.
  using Source = std::function<const std::byte*(std::size_t offset, std::span<std::byte> room)>;

  BlockWriter(std::ostream& out, Compression compression);
  ~BlockWriter();

  /// Writes `size` bytes. The source's offsets are multiples of a voxel's size if `size` always is.
  void write(Context& context, std::size_t size, const Source& source);
  /// Writes a header, which must come first, as a block of its own.
  void write_header(std::span<const std::byte> bytes);
  /// Ends the stream, and returns the number of bytes that it has in the file.
  std::uint64_t finish();

 private:
  struct Block;

  void write_whole_blocks(Context& context, std::size_t first, std::size_t count,
                          const Source& source);
  void write_one_block(std::span<const std::byte> bytes);
  std::unique_ptr<Block> spare_block();
  void append(const Block& block);
  void append(std::span<const std::byte> bytes);

  std::ostream& out_;
  Compression compression_;
  std::vector<std::byte> unfinished_;  ///< These bytes do not fill a block yet.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> spare_;
  std::uint32_t checksum_;
  std::uint64_t plain_size_ = 0;
  std::uint64_t file_size_ = 0;
};

}  // namespace headrace::volume
