// Compresses and decompresses LAS records through LASzip. In a build without that library, each
// call throws an `Error` that says how to add it.
#pragma once

#include <ostream>

#include "points/io/las/las.hpp"

namespace headrace::points::las {

class Decompressor {
 public:
  virtual ~Decompressor() = default;
  virtual void read(std::uint64_t first, std::span<std::byte> records) = 0;
};

class Compressor {
 public:
  virtual ~Compressor() = default;
  /// Returns the VLR that tells readers how the points are compressed.
  virtual Vlr describe() = 0;
  /// Call these three once the header is written.
  virtual void start(std::ostream& out) = 0;
  virtual void write(std::span<const std::byte> records) = 0;
  virtual void finish() = 0;
};

std::unique_ptr<Decompressor> make_decompressor(const std::filesystem::path& file, int format,
                                                std::size_t stride);
std::unique_ptr<Compressor> make_compressor(int format, std::size_t stride);

}  // namespace headrace::points::las
