#pragma once

#include <headrace/image/frames.hpp>

#include "video/libav/pictures.hpp"

namespace headrace::video {

/// The planar layout that holds a picture of this kind without loss. Alpha is dropped.
PictureFormat planar_format(AVPixelFormat format, int width, int height);

/// A copy of a row that is on the host.
FrameHandle picture_of(const Frames& frames, std::size_t row);

/// Copies software frames of any kind into rows of `Frames`.
class PlanarCopy {
 public:
  /// `to.format` must be the frame's `planar_format`.
  void copy(const AVFrame& frame, Frames& to, std::size_t row);

 private:
  /// By way of a frame of its own, since swscale writes past the ends of rows.
  Scaler scaler_{SWS_POINT};
};

}  // namespace headrace::video
