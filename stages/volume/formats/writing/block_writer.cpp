#include "volume/formats/writing/block_writer.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <string_view>

namespace headrace::volume {
namespace {

constexpr std::size_t block_size = 512U << 10U;

std::span<const std::byte> bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

}  // namespace

/// Its arrays are left uninitialised, so those that are not used take no memory.
struct BlockWriter::Block {
  void prepare(std::span<const std::byte> plain, Compression compression) {
    bytes = plain;
    plain_size = plain.size();
    if (compression == Compression::none) return;
    auto* input = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(plain.data()));
    checksum = compression == Compression::gzip ? crc32_gzip_refl(0, input, plain_size)
                                                : isal_adler32(1, input, plain_size);
    if (!plain.empty()) bytes = std::as_bytes(deflate({input, plain_size}));
  }

  /// ISA-L's level 2 gives about the size of zlib's level 1, for CT and for labels. Without a
  /// dictionary it hashes its own state's address, and its output then varies from run to run.
  /// So the first byte is stored uncompressed, and is the dictionary for the rest.
  std::span<const std::uint8_t> deflate(std::span<std::uint8_t> plain) {
    const std::array<std::uint8_t, 6> stored = {0, 1, 0, 0xfe, 0xff, plain[0]};
    std::ranges::copy(stored, compressed.begin());
    isal_deflate_init(&stream);
    stream.level = 2;
    stream.level_buf = tables.data();
    stream.level_buf_size = tables.size();
    stream.flush = FULL_FLUSH;
    stream.next_in = plain.data() + 1;
    stream.avail_in = plain.size() - 1;
    stream.next_out = compressed.data() + stored.size();
    stream.avail_out = compressed.size() - stored.size();
    if (isal_deflate_set_dict(&stream, plain.data(), 1) != COMP_OK ||
        isal_deflate(&stream) != COMP_OK || stream.avail_out == 0) {
      throw Error("the voxels could not be compressed");
    }
    return {compressed.data(), stream.next_out};
  }

  std::span<const std::byte> bytes;  ///< These go into the file.
  std::size_t plain_size = 0;
  std::uint32_t checksum = 0;
  isal_zstream stream;
  alignas(64) std::array<std::uint8_t, ISAL_DEF_LVL2_DEFAULT> tables;
  std::array<std::byte, block_size> room;
  std::array<std::uint8_t, block_size + 1024> compressed;  ///< Noise grows by 5 bytes in 64 KiB.
};

BlockWriter::BlockWriter(std::ostream& out, Compression compression)
    : out_(out), compression_(compression), checksum_(compression == Compression::zlib ? 1 : 0) {
  if (compression == Compression::gzip) append(bytes_of({"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10}));
  if (compression == Compression::zlib) append(bytes_of("\x78\x01"));
}

BlockWriter::~BlockWriter() = default;

void BlockWriter::write(Context& context, std::size_t size, const Source& source) {
  const auto keep = [&](std::size_t offset, std::size_t count) {
    if (count == 0) return;
    unfinished_.resize(unfinished_.size() + count);
    const std::span<std::byte> room = std::span(unfinished_).last(count);
    std::memmove(room.data(), source(offset, room), count);
  };
  const std::size_t first = min(size, (block_size - unfinished_.size()) % block_size);
  keep(0, first);
  if (unfinished_.size() == block_size) {
    write_one_block(unfinished_);
    unfinished_.clear();
  }
  const std::size_t blocks = (size - first) / block_size;
  write_whole_blocks(context, first, blocks, source);
  keep(first + blocks * block_size, (size - first) % block_size);
}

void BlockWriter::write_header(std::span<const std::byte> bytes) { write_one_block(bytes); }

/// Threads take the blocks in order. One that finishes the block that is due writes it, and any
/// that follow, while the others go on compressing.
void BlockWriter::write_whole_blocks(Context& context, std::size_t first, std::size_t count,
                                     const Source& source) {
  // This bounds the memory that waits for a slow disk.
  const std::size_t at_once = 16 * static_cast<std::size_t>(context.threads());
  for (std::size_t done = 0; done < count; done += at_once) {
    std::vector<std::unique_ptr<Block>> ready(min(at_once, count - done));
    std::atomic<std::size_t> taken = 0;
    std::size_t due = 0;
    const auto make_next = [&] {
      const std::size_t index = taken++;
      std::unique_ptr<Block> block = spare_block();
      block->prepare({source(first + (done + index) * block_size, block->room), block_size},
                     compression_);
      std::unique_lock lock(mutex_);
      ready[index] = std::move(block);
      // While a block is being written, it is still due but no longer ready.
      while (due < ready.size() && ready[due]) {
        block = std::move(ready[due]);
        lock.unlock();
        append(*block);
        lock.lock();
        spare_.push_back(std::move(block));
        ++due;
      }
    };
    context.split(ready.size(), 1, [&](std::size_t from, std::size_t to) {
      for (; from < to; ++from) make_next();
    });
  }
}

void BlockWriter::write_one_block(std::span<const std::byte> bytes) {
  std::unique_ptr<Block> block = spare_block();
  block->prepare(bytes, compression_);
  append(*block);
  spare_.push_back(std::move(block));
}

std::uint64_t BlockWriter::finish() {
  if (!unfinished_.empty()) write_one_block(unfinished_);
  if (compression_ == Compression::none) return file_size_;
  append(bytes_of({"\x03\0", 2}));  // An empty final block ends the deflate stream.
  const std::vector trailer = compression_ == Compression::gzip
                                  ? std::vector{checksum_, static_cast<std::uint32_t>(plain_size_)}
                                  : std::vector{__builtin_bswap32(checksum_)};
  append(std::as_bytes(std::span(trailer)));
  return file_size_;
}

std::unique_ptr<BlockWriter::Block> BlockWriter::spare_block() {
  const std::lock_guard lock(mutex_);
  if (spare_.empty()) return std::make_unique_for_overwrite<Block>();
  std::unique_ptr<Block> block = std::move(spare_.back());
  spare_.pop_back();
  return block;
}

void BlockWriter::append(const Block& block) {
  append(block.bytes);
  plain_size_ += block.plain_size;
  const auto combine = compression_ == Compression::zlib ? adler32_combine : crc32_combine;
  checksum_ = combine(checksum_, block.checksum, static_cast<z_off_t>(block.plain_size));
}

void BlockWriter::append(std::span<const std::byte> bytes) {
  out_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  file_size_ += bytes.size();
}

}  // namespace headrace::volume
