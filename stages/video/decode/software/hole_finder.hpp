// Finds pictures that a software decoder has left partly unwritten.
#pragma once

#include <deque>
#include <mutex>

#include "video/libav/libav.hpp"

namespace headrace::video {

/// When damage ends a slice of HEVC or VP8 early, libavcodec neither reports nor conceals it, and
/// the rest of the slice shows whatever the buffer held before. So each new buffer gets a few
/// marker bytes in every 64 x 64 block of luma. A marker that survives decoding shows such a hole.
class HoleFinder {
 public:
  static bool is_needed_for(AVCodecID codec) {
    return codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_VP8;
  }

  /// Marks a buffer that the decoder is about to fill. Call it in decoding order, on any thread.
  void mark(const AVFrame& frame);
  /// Whether a frame that has come out has a hole, or any picture that was decoded before it. Each
  /// picture is checked once.
  bool finds_hole_up_to(const AVFrame& frame);
  /// Forgets the pictures that have not been checked.
  void clear();

 private:
  struct Luma {
    ReferenceHandle buffer;
    std::uint8_t* samples;
    std::ptrdiff_t pitch;
    int sample_bytes;
    int width;
    int height;

    template <class Visit>
    void for_each_marker(Visit visit) const;
  };

  std::mutex mutex_;
  std::deque<Luma> unchecked_;
};

}  // namespace headrace::video
