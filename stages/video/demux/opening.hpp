#pragma once

#include "video/demux/packet_source.hpp"

namespace headrace::video {

/// What decoding a reel's first seconds shows.
struct Opening {
  /// Packets are not frames where fields travel apart, or where pictures are hidden or cannot be
  /// decoded.
  bool packets_are_frames = false;
  std::int64_t first_stamp = no_stamp;
};

Opening inspect_opening(const ReelName& name);

}  // namespace headrace::video
