#pragma once

#include <headrace/video/samples.hpp>

#include "video/demux/packet_source.hpp"
#include "video/libav/pictures.hpp"

namespace headrace::video {

/// `layout` is how software would lay the frame out.
Display display_of(const PacketSource& reel, const AVFrame& frame, AVPixelFormat layout);

/// Turns frames into JPEG files as a player would show them.
class StillMaker {
 public:
  /// `size` is the most pixels on the longer side.
  std::string jpeg_of(const AVFrame& frame, const Display& display, int size);

 private:
  const AVFrame& shrink(const AVFrame& frame, const Display& display, int size);

  Scaler to_rgb_{SWS_AREA | SWS_FULL_CHR_H_INT};
  Scaler to_jpeg_{SWS_AREA};
};

}  // namespace headrace::video
