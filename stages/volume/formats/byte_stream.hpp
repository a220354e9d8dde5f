// Reads the bytes of a file that is raw, compressed or text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <headrace/scalar.hpp>
#include <memory>
#include <span>

namespace headrace::volume {

/// Says how a file stores its voxels. `deflate` covers both the gzip and the zlib wrapper.
enum class Encoding : std::uint8_t { raw, deflate, bzip2, text };

/// Reads a file from an offset on, and decodes it.
class ByteStream {
 public:
  /// Text yields numbers of the type `scalar`, in this machine's byte order.
  static std::unique_ptr<ByteStream> open(const std::filesystem::path& file, std::uint64_t offset,
                                          Encoding encoding, Scalar scalar = Scalar::uint8);
  virtual ~ByteStream() = default;

  /// Fills `to` and returns the number of bytes read, which is smaller only at the stream's end.
  /// Throws if the data is damaged.
  virtual std::size_t read(std::span<std::byte> to) = 0;
  /// Returns an upper bound on the number of bytes that are left to read.
  virtual std::uint64_t max_bytes() const = 0;
};

}  // namespace headrace::volume
