#include "video/encode/still.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "video/encode/encoder.hpp"

namespace headrace::video {
namespace {

/// Rotates and flips a picture. The matrix takes (x, y) to (m0 x + m3 y, m1 x + m4 y), and is
/// rounded to quarter turns.
FrameHandle reoriented(const AVFrame& rgb, const DisplayMatrix& matrix) {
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

}  // namespace

Display display_of(const PacketSource& reel, const AVFrame& frame, AVPixelFormat layout) {
  const AVRational aspect = reel.aspect.num > 0 ? reel.aspect : frame.sample_aspect_ratio;
  // Players assume BT.709 for HD video that names no colour space.
  const AVColorSpace assumed = frame.height > 576 ? AVCOL_SPC_BT709 : AVCOL_SPC_BT470BG;
  const bool is_full = frame.color_range == AVCOL_RANGE_JPEG ||
                       std::string_view(av_get_pix_fmt_name(layout)).starts_with("yuvj");
  return {frame.colorspace == AVCOL_SPC_UNSPECIFIED ? assumed : frame.colorspace,
          is_full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG, is_interlaced(frame),
          aspect.num > 0 && aspect.den > 0 ? clamp(av_q2d(aspect), 0.1, 10.0) : 1,
          reel.orientation};
}

const AVFrame& StillMaker::shrink(const AVFrame& frame, const Display& display, int size) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  const FrameHandle view(allocated(av_frame_alloc()));
  view->format = format;
  view->width = frame.width;
  view->colorspace = static_cast<AVColorSpace>(display.colour_space);
  view->color_range = static_cast<AVColorRange>(display.colour_range);
  std::ranges::copy(frame.data, view->data);
  // Only one field is used, because two would show combing and may belong to different shots.
  const int step = display.is_interlaced && frame.height >= 4 ? 2 : 1;
  view->height = step == 2 ? frame.height / 4 * 2 : frame.height;
  for (int plane = 0; plane < av_pix_fmt_count_planes(format); ++plane) {
    view->linesize[plane] = step * frame.linesize[plane];
  }

  const double width = frame.width * display.pixel_aspect;
  const double scale = min(1.0, size / max<double>(width, frame.height));
  const auto side = [&](double length) {
    return max(1, static_cast<int>(std::lround(length * scale)));
  };
  return to_rgb_.convert(*view, AV_PIX_FMT_RGB24, side(width), side(frame.height));
}

std::string StillMaker::jpeg_of(const AVFrame& frame, const Display& display, int size) {
  const AVFrame& small = shrink(frame, display, size);
  const FrameHandle upright =
      display.orientation ? reoriented(small, *display.orientation) : nullptr;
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
