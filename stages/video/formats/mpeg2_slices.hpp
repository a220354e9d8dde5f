#pragma once

#include <span>

#include "video/formats/libav.hpp"

namespace headrace::video {

/// In MPEG-2 a slice starts on every row of 16 lines, so lost data shows without decoding. NVDEC
/// does not report it for this codec.
class Mpeg2Slices {
 public:
  /// Takes each packet in turn.
  bool lacks_some(const AVPacket& packet) {
    enum : std::uint8_t { picture = 0, last_slice = 0xaf, sequence_header = 0xb3 };
    std::span<const std::uint8_t> rest(packet.data, packet.size);
    int row = 0;
    int rows = 0;  // Of both fields, if they are two pictures.
    while (const void* found =
               rest.empty() ? nullptr : memmem(rest.data(), rest.size(), "\0\0\1", 3)) {
      rest = rest.subspan(static_cast<const std::uint8_t*>(found) - rest.data() + 3);
      if (rest.size() < 4) break;
      if (rest[0] == sequence_header) height_ = (rest[2] & 0xf) << 8 | rest[3];
      if (rest[0] == picture) row = 0;
      if (rest[0] <= last_slice && rest[0] == row + 1) {
        ++row;
        ++rows;
      }
    }
    constexpr int headers_alone = 256;  // As a sequence's end code may come.
    if (rows == 0 && packet.size <= headers_alone) return false;
    // Taller pictures number their slices in another way, and a lone field has half the rows.
    return height_ <= 2800 && rows < divide_up(height_, 16) && rows != divide_up(height_, 32);
  }

 private:
  int height_ = 0;
};

}  // namespace headrace::video
