#pragma once

#include "video/formats/pictures.hpp"
#include "video/formats/reel.hpp"

namespace headrace::video {

/// Turns a reel's frames into JPEG files as a player would show them.
class StillMaker {
 public:
  /// `size` is the most pixels on the longer side.
  StillMaker(const Reel& reel, int size) : reel_(reel), size_(size) {}

  std::string jpeg_of(const AVFrame& frame);

 private:
  const AVFrame& shrink(const AVFrame& frame);

  const Reel& reel_;
  int size_;
  Scaler to_rgb_{SWS_AREA | SWS_FULL_CHR_H_INT};
  Scaler to_jpeg_{SWS_AREA};
};

}  // namespace headrace::video
