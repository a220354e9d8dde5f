// Tracks the bytes of large packets that were left on the disk.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include "video/libav/libav.hpp"

namespace headrace::video {

/// Lets a demuxer find large packets without reading them, so that many threads can read them
/// later.
///
/// A demuxer reads the bulk of a large packet straight into the packet's own buffer. Such a read is
/// answered with a marker in place of the file's bytes. If the marker then turns up at the same
/// distance from the end of the next packet, the demuxer has passed those bytes on untouched.
class SkippedBytes {
 public:
  struct Range {
    std::int64_t offset = 0;
    std::int64_t size = 0;
  };

  /// This many bytes at the start of each read come from the file, since demuxers look at the start
  /// of a packet.
  static constexpr int real_bytes = 1024;

  /// Writes the marker into `to`, in place of the file's bytes at `offset`.
  void skip(std::int64_t offset, std::span<std::uint8_t> to) {
    is_misled_ = is_misled_ || range_.has_value();
    range_ = {offset, std::ssize(to)};
    std::memcpy(to.data(), &*range_, sizeof(Range));
  }

  /// Skips a read too if it continues the skipped one, and returns whether it does. libav reads a
  /// huge packet in several pieces.
  bool extend(std::int64_t offset, std::int64_t size) {
    if (!range_ || offset != range_->offset + range_->size + extension_) return false;
    extension_ += size;
    return true;
  }

  bool is_pending() const { return range_.has_value(); }
  /// Whether the demuxer has used skipped bytes for anything else, and so has been misled.
  bool is_misled() const { return is_misled_; }
  void set_misled() { is_misled_ = true; }

  /// Returns the part of the file that belongs at the end of the packet which the demuxer has just
  /// given. A wanted packet must hold the marker. For any other, it is enough that the skipped
  /// bytes came after its start.
  Range claim(const AVPacket& packet, bool is_wanted) {
    if (!range_) return {};
    const Range marker = *std::exchange(range_, std::nullopt);
    const Range whole{marker.offset, marker.size + std::exchange(extension_, 0)};
    const bool is_found =
        is_wanted ? whole.size <= packet.size && std::memcmp(packet.data + packet.size - whole.size,
                                                             &marker, sizeof(marker)) == 0
                  : packet.pos >= 0 && packet.pos <= whole.offset;
    is_misled_ = is_misled_ || !is_found;
    return whole;
  }

 private:
  std::optional<Range> range_;
  std::int64_t extension_ = 0;
  bool is_misled_ = false;
};

}  // namespace headrace::video
