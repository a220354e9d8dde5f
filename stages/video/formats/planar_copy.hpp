#pragma once

#include <headrace/frames.hpp>

#include "video/formats/libav.hpp"

namespace headrace::video {

/// The planar layout that holds a picture of this kind without loss. Alpha is dropped.
PictureFormat planar_format(AVPixelFormat format, int width, int height);

/// Copies software frames of any kind into rows of `Frames`.
class PlanarCopy {
 public:
  /// `to.format` must be the frame's `planar_format`.
  void copy(const AVFrame& frame, Frames& to, std::size_t row);

 private:
  struct FreeScaler {
    void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  };

  const AVFrame& convert(const AVFrame& frame, AVPixelFormat format);

  std::unique_ptr<SwsContext, FreeScaler> scaler_;
  FrameHandle converted_;
};

}  // namespace headrace::video
