#include "video/libav/pictures.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headrace::video {
namespace {

bool is_rgb(AVPixelFormat format) {
  return (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_RGB) != 0;
}

/// Gives the scaler the frame's colour space and range. swscale would otherwise assume BT.601 in
/// the limited range.
void set_colour_space(SwsContext& scaler, const AVFrame& frame) {
  int* table = nullptr;
  int* unused = nullptr;
  std::array<int, 5> details{};
  sws_getColorspaceDetails(&scaler, &table, details.data(), &unused, &details[1], &details[2],
                           &details[3], &details[4]);
  const int* matrix = sws_getCoefficients(frame.colorspace);
  sws_setColorspaceDetails(&scaler, matrix, frame.color_range == AVCOL_RANGE_JPEG ? 1 : details[0],
                           matrix, 1, details[2], details[3], details[4]);
}

}  // namespace

FrameHandle new_picture(AVPixelFormat format, int width, int height) {
  FrameHandle picture(allocated(av_frame_alloc()));
  picture->format = format;
  picture->width = width;
  picture->height = height;
  check(av_frame_get_buffer(picture.get(), 0), "hold a picture");
  // Scalers and encoders read a little past the ends of rows.
  std::fill_n(picture->buf[0]->data, picture->buf[0]->size, 0);
  return picture;
}

FrameHandle black_picture(const AVCodecParameters& parameters) {
  return new_picture(AV_PIX_FMT_GRAY8, max(parameters.width, 1), max(parameters.height, 1));
}

AVFrame& Scaler::convert(const AVFrame& frame, AVPixelFormat format, int width, int height) {
  const auto from = static_cast<AVPixelFormat>(frame.format);
  const std::array<int, 8> job = {
      from, frame.width, frame.height, frame.colorspace, frame.color_range, format, width, height};
  if (!scaler_ || job != job_) {
    scaler_.reset(sws_getContext(frame.width, frame.height, from, width, height, format, method_,
                                 nullptr, nullptr, nullptr));
    if (!scaler_) {
      throw Error(
          fmt::format("pictures in the format {} are not supported", av_get_pix_fmt_name(from)));
    }
    if (is_rgb(format) && !is_rgb(from)) set_colour_space(*scaler_, frame);
    job_ = job;
    converted_.reset();
  }
  // An encoder may still hold the previous picture.
  if (!converted_ || av_frame_is_writable(converted_.get()) == 0) {
    converted_ = new_picture(format, width, height);
  }
  check(sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, converted_->data,
                  converted_->linesize),
        "convert a picture");
  return *converted_;
}

}  // namespace headrace::video
