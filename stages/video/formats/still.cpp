#include "video/formats/still.hpp"

#include <cmath>

#include "video/formats/encoder.hpp"

namespace headrace::video {
namespace {

/// The matrix takes (x, y) to (m0 x + m3 y, m1 x + m4 y). It is rounded to quarter turns.
FrameHandle turned(const AVFrame& rgb, const DisplayMatrix& matrix) {
  const bool swaps = std::llabs(matrix[1]) > std::llabs(matrix[0]);
  const bool flips_x = matrix[swaps ? 3 : 0] < 0;
  const bool flips_y = matrix[swaps ? 1 : 4] < 0;
  FrameHandle upright =
      new_picture(AV_PIX_FMT_RGB24, swaps ? rgb.height : rgb.width, swaps ? rgb.width : rgb.height);
  for (int y = 0; y < upright->height; ++y) {
    for (int x = 0; x < upright->width; ++x) {
      const int across = flips_x ? upright->width - 1 - x : x;
      const int down = flips_y ? upright->height - 1 - y : y;
      std::memcpy(
          upright->data[0] + y * upright->linesize[0] + 3 * x,
          rgb.data[0] + (swaps ? across : down) * rgb.linesize[0] + 3 * (swaps ? down : across), 3);
    }
  }
  return upright;
}

/// The two fields may be of different shots, and would comb.
FrameHandle upper_field(const AVFrame& frame) {
  FrameHandle field(allocated(av_frame_clone(&frame)));
  field->height /= 2;
  for (int plane = 0; plane < av_pix_fmt_count_planes(static_cast<AVPixelFormat>(frame.format));
       ++plane) {
    field->linesize[plane] *= 2;
  }
  if (frame.colorspace == AVCOL_SPC_UNSPECIFIED && frame.height > 576) {
    field->colorspace = AVCOL_SPC_BT709;
  }
  return field;
}

}  // namespace

const AVFrame& StillMaker::shrink(const AVFrame& frame) {
  const AVRational aspect = reel_.aspect.num > 0 ? reel_.aspect : frame.sample_aspect_ratio;
  const double width =
      frame.width * (aspect.num > 0 && aspect.den > 0 ? clamp(av_q2d(aspect), 0.1, 10.0) : 1);
  const double scale = min(1.0, size_ / max<double>(width, frame.height));
  const auto side = [&](double length) {
    return max(1, static_cast<int>(std::lround(length * scale)));
  };
  const FrameHandle field =
      is_interlaced(frame) && frame.height % 4 == 0 ? upper_field(frame) : nullptr;
  return to_rgb_.convert(field ? *field : frame, AV_PIX_FMT_RGB24, side(width), side(frame.height));
}

std::string StillMaker::jpeg_of(const AVFrame& frame) {
  const AVFrame& small = shrink(frame);
  const FrameHandle upright = reel_.orientation ? turned(small, *reel_.orientation) : nullptr;
  const AVFrame& rgb = upright ? *upright : small;
  AVFrame& picture = to_jpeg_.convert(rgb, AV_PIX_FMT_YUVJ420P, rgb.width, rgb.height);
  picture.quality = 4 * FF_QP2LAMBDA;

  Encoder encoder("mjpeg");
  encoder->pix_fmt = AV_PIX_FMT_YUVJ420P;
  encoder->width = picture.width;
  encoder->height = picture.height;
  encoder->sample_aspect_ratio = encoder->time_base = {1, 1};
  encoder->flags |= AV_CODEC_FLAG_QSCALE;
  encoder.open();
  std::string file;
  encoder.encode(&picture, [&](const AVPacket& packet) {
    file.assign(packet.data, packet.data + packet.size);
  });
  return file;
}

}  // namespace headrace::video
