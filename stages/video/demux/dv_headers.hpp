#pragma once

#include <set>
#include <span>

#include "video/libav/libav.hpp"

extern "C" {
#include <libavcodec/dv_profile.h>
}

namespace headrace::video {

/// In a bare DV file, one bit of each frame's header says PAL or NTSC, and so how long the frame
/// is. Where a dropout has flipped it, libav would lose its step for good. This sets it back.
class DvHeaders {
 public:
  /// Takes all bytes on their way to libav, the file's start first.
  void mend(std::int64_t offset, std::span<std::uint8_t> bytes) {
    const bool starts_dv = offset == 0 && bytes.size() >= DV_PROFILE_BYTES && bytes[0] == 0x1f &&
                           bytes[1] == 0x07 && bytes[2] == 0;
    if (const auto* system =
            starts_dv ? av_dv_frame_profile(nullptr, bytes.data(), bytes.size()) : nullptr) {
      frame_bytes_ = system->frame_size;
      first_ = bytes[system_byte];
    }
    if (frame_bytes_ == 0) return;
    for (std::int64_t frame = divide_up(offset - system_byte, frame_bytes_) * frame_bytes_;
         frame + system_byte < offset + std::ssize(bytes); frame += frame_bytes_) {
      std::uint8_t& byte = bytes[frame + system_byte - offset];
      if (((byte ^ first_) & 0x80) == 0) continue;
      byte ^= 0x80;
      mended_.insert(frame);
    }
  }

  bool was_mended(std::int64_t offset) const { return mended_.contains(offset); }

 private:
  static constexpr std::int64_t system_byte = 3;

  std::int64_t frame_bytes_ = 0;
  std::uint8_t first_ = 0;
  std::set<std::int64_t> mended_;
};

}  // namespace headrace::video
