#include "video/encode/still.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <headrace/image/tone_mapping.hpp>

#include "video/encode/encoder.hpp"

namespace headrace::video {
namespace {

FrameHandle reoriented(const AVFrame& rgb, Orientation orientation) {
  const bool swaps = orientation.quarter_turns % 2 == 1;
  const bool flips_y = orientation.quarter_turns >= 2;
  const bool flips_x = (orientation.is_mirrored != swaps) != flips_y;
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

const AVFrame& StillMaker::shrink(const AVFrame& frame, const PictureFormat& display, int size) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  const FrameHandle view(allocated(av_frame_alloc()));
  view->format = format;
  view->width = frame.width;
  view->colorspace = AVCOL_SPC_BT470BG;  // swscale takes a palette through BT.601.
  if (display.model == ColourModel::ycbcr) {
    view->colorspace = static_cast<AVColorSpace>(image::with_guesses(display).matrix);
    view->color_range = static_cast<AVColorRange>(display.range);
  }
  std::ranges::copy(frame.data, view->data);
  // Only one field is used, because two would show combing and may belong to different shots.
  const int step = display.field_order != FieldOrder::progressive && frame.height >= 4 ? 2 : 1;
  view->height = step == 2 ? frame.height / 4 * 2 : frame.height;
  for (int plane = 0; plane < av_pix_fmt_count_planes(format); ++plane) {
    view->linesize[plane] = step * frame.linesize[plane];
  }

  const double width = frame.width * av_q2d({display.aspect_width, display.aspect_height});
  const double scale = min(1.0, size / max<double>(width, frame.height));
  const auto side = [&](double length) {
    return max(1, static_cast<int>(std::lround(length * scale)));
  };
  const bool needs_mapping = image::is_hdr(display) || image::gamut_of(display);
  const AVFrame& rgb = to_rgb_.convert(*view, needs_mapping ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24,
                                       side(width), side(frame.height));
  return needs_mapping ? tone_mapped(rgb, display) : rgb;
}

const AVFrame& StillMaker::tone_mapped(const AVFrame& deep, const PictureFormat& display) {
  if (tone_tables_.empty() || tabulated_ != display.transfer) {
    tone_tables_ = image::ToneMapper::tables_of({display.transfer});
    tabulated_ = display.transfer;
  }
  const image::ToneMapper mapper{tone_tables_.data(),
                                 image::gamut_of(display).value_or(image::same_gamut)};
  mapped_ = new_picture(AV_PIX_FMT_RGB24, deep.width, deep.height);
  for (std::ptrdiff_t y = 0; y < deep.height; ++y) {
    const auto* from = reinterpret_cast<const std::uint16_t*>(deep.data[0] + y * deep.linesize[0]);
    std::uint8_t* to = mapped_->data[0] + y * mapped_->linesize[0];
    for (int x = 0; x < deep.width; ++x, from += 3) {
      for (const float signal : mapper(from[0], from[1], from[2])) {
        *to++ = static_cast<std::uint8_t>(std::lrint(255 * signal));
      }
    }
  }
  return *mapped_;
}

std::string StillMaker::jpeg_of(const AVFrame& frame, const PictureFormat& display, int size) {
  const AVFrame& small = shrink(frame, display, size);
  const FrameHandle upright =
      display.orientation != Orientation() ? reoriented(small, display.orientation) : nullptr;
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
