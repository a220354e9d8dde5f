// Makes JPEG files of chosen frames by decoding a reel again.
#pragma once

#include <functional>
#include <headrace/context.hpp>
#include <headrace/video/stamps.hpp>
#include <string>
#include <vector>

#include "video/demux/reel_name.hpp"

namespace headrace::video {

struct StillsRequest {
  ReelName reel;
  const FrameStamps& stamps;
  std::vector<std::size_t> rows;  ///< The rows of `stamps` that are wanted, in rising order.
  std::vector<int> sizes;         ///< The limits for the pictures' longer side, in pixels.
  /// Receives an index into `rows`, and a JPEG file of each size. It is called on several threads.
  std::function<void(std::size_t index, std::vector<std::string> files)> take;
};

/// Decodes the requested frames, and as few others as possible. The pictures are upright, have
/// square pixels and are never enlarged. A frame that cannot be decoded is left out.
HEADRACE_API void make_stills(Context& context, const StillsRequest& request);

}  // namespace headrace::video
