// Verifies a zlib stream without keeping what it holds.
#pragma once

#include <zlib.h>

#include <array>
#include <cstdint>
#include <new>
#include <span>

namespace headrace::volume {

/// Returns whether `bytes` begin with a complete zlib stream whose checksum is right, and which
/// holds no more than `max_size` bytes. `bytes` must be shorter than 4 GiB.
inline bool is_intact_zlib(std::span<std::uint8_t> bytes, std::uint64_t max_size) {
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
  stream.next_in = bytes.data();
  stream.avail_in = static_cast<uInt>(bytes.size());
  std::array<std::uint8_t, 32'768> discarded{};
  int status = Z_OK;
  while (status == Z_OK && stream.total_out <= max_size) {
    stream.next_out = discarded.data();
    stream.avail_out = discarded.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const bool is_intact = status == Z_STREAM_END && stream.total_out <= max_size;
  inflateEnd(&stream);
  return is_intact;
}

}  // namespace headrace::volume
