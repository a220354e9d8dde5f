// Makes and converts libav's pictures.
#pragma once

#include <span>

#include "video/libav/libav.hpp"

namespace headrace::video {

FrameHandle new_picture(AVPixelFormat format, int width, int height);
FrameHandle black_picture(const AVCodecParameters& parameters);

/// Returns a row of a component in 16 bits or fewer, as libav counts components. Floats are clipped
/// to the range from 0 to 1, and colours among them are taken from linear light to sRGB.
void read_component(const AVFrame& frame, int component, int y, std::span<std::uint16_t> row);

/// Converts pictures, and keeps its tables and its output from one to the next. Floats are read as
/// `read_component` does.
class Scaler {
 public:
  /// `method` holds swscale's SWS_ flags.
  explicit Scaler(int method) : method_(method | SWS_ACCURATE_RND | SWS_BITEXACT) {}

  /// The result is valid until the next call.
  AVFrame& convert(const AVFrame& frame, AVPixelFormat format, int width, int height);

 private:
  int method_;
  std::array<int, 8> job_{};
  ScalerHandle scaler_;
  FrameHandle converted_;
};

}  // namespace headrace::video
