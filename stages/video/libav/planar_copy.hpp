// Copies pictures between libav's frames and rows of `Frames`.
#pragma once

#include <headrace/image/frames.hpp>

#include "video/libav/pictures.hpp"

namespace headrace::video {

/// Returns the planar layout that holds a picture of this pixel format without loss. Alpha is
/// dropped.
PictureFormat planar_format(AVPixelFormat format, int width, int height);

/// Copies a row of `frames`, which must be on the host, into a new libav frame.
FrameHandle picture_of(const Frames& frames, std::size_t row);

/// Copies software frames of any kind into rows of `Frames`.
class PlanarCopy {
 public:
  /// `to.format` must be the frame's `planar_format`.
  void copy(const AVFrame& frame, Frames& to, std::size_t row);

 private:
  /// The scaler converts into a frame of its own, since swscale writes past the ends of rows.
  Scaler scaler_{SWS_POINT};
};

}  // namespace headrace::video
