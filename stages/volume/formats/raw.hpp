// Reads a file of voxels with no header, whose shape and type the user gives.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <headrace/random_file.hpp>

#include "volume/formats/streamed_reader.hpp"

namespace headrace::volume {

class RawReader final : public StreamedReader {
 public:
  /// Always throws, since the file alone does not say what it holds.
  explicit RawReader(const std::filesystem::path& file) {
    const RandomFile refuses_if_empty(file);
    throw Error(
        "a raw file does not say what it holds; name its header, or --set shape=X,Y,Z and --set "
        "raw_type=TYPE");
  }

  RawReader(const Vector& shape, const VoxelData& data) {
    std::vector<std::int64_t> sides;
    for (const double side : shape) {
      if (side != std::floor(side) || std::abs(side) > 0x1p62) {
        throw Error("shape takes whole numbers");
      }
      sides.push_back(static_cast<std::int64_t>(side));
    }
    settle_shape(sides);
    const std::uint64_t wanted = data.offset + layout.width() * layout.height() * layout.depth() *
                                                   size_of(data.stored.scalar);
    const std::uint64_t held = RandomFile(data.file).size();
    if (held != wanted) {
      throw Error(fmt::format("shape, raw_type and raw_offset make {} bytes, and the file holds {}",
                              fmt::group_digits(wanted), fmt::group_digits(held)));
    }
    open_data(data);
  }
};

}  // namespace headrace::volume
