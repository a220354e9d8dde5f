#include "video/libav/planar_copy.hpp"

#include <fmt/format.h>

#include <vector>

namespace headrace::video {
namespace {

ColourModel model_of(const AVPixFmtDescriptor& kind) {
  if ((kind.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0) return ColourModel::rgb;
  if (std::string_view(kind.name).starts_with("xyz")) return ColourModel::rgb;
  return kind.nb_components < 3 ? ColourModel::gray : ColourModel::ycbcr;
}

/// Whether each colour has a plane of its own, in the form that `Frames` holds.
bool is_planar(const AVPixFmtDescriptor& kind) {
  constexpr auto foreign = AV_PIX_FMT_FLAG_BE | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM |
                           AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_FLOAT;
  for (int index = 0; index < kind.nb_components; ++index) {
    const AVComponentDescriptor& colour = kind.comp[index];
    if (colour.depth < 8 || colour.shift != 0 || colour.step != (colour.depth > 8 ? 2 : 1)) {
      return false;
    }
    if (index > 0 && colour.plane == kind.comp[0].plane) return false;
  }
  return (kind.flags & foreign) == 0;
}

/// Returns the matching planar format without alpha, or AV_PIX_FMT_NONE if libav has none.
AVPixelFormat find_planar(const PictureFormat& wanted) {
  for (const auto* kind = av_pix_fmt_desc_next(nullptr); kind != nullptr;
       kind = av_pix_fmt_desc_next(kind)) {
    if (kind->nb_components % 2 == 1 && is_planar(*kind) && model_of(*kind) == wanted.model &&
        kind->comp[0].depth == wanted.bits && kind->log2_chroma_w == wanted.chroma_shift_x &&
        kind->log2_chroma_h == wanted.chroma_shift_y) {
      return av_pix_fmt_desc_get_id(kind);
    }
  }
  return AV_PIX_FMT_NONE;
}

AVPixelFormat planar_equivalent(AVPixelFormat format) {
  const AVPixFmtDescriptor* kind = av_pix_fmt_desc_get(format);
  if (kind == nullptr) throw Error("the decoder gave a picture of no known format");
  if (is_planar(*kind)) return format;
  const int bits =
      (kind->flags & AV_PIX_FMT_FLAG_BAYER) != 0 ? 16 : clamp(kind->comp[0].depth, 8, 16);
  const AVPixelFormat planar_layout =
      find_planar({0, 0, model_of(*kind), bits, kind->log2_chroma_w, kind->log2_chroma_h});
  if (planar_layout != AV_PIX_FMT_NONE) return planar_layout;
  throw Error(fmt::format("pictures in the format {} are not supported", kind->name));
}

bool has_palette(const AVPixFmtDescriptor& kind) { return (kind.flags & AV_PIX_FMT_FLAG_PAL) != 0; }

/// swscale would take these kinds of RGB through Y'CbCr, which changes their colours.
bool is_unusual_rgb(const AVPixFmtDescriptor& kind) {
  const int depth = kind.comp[0].depth;
  return has_palette(kind) ||
         ((kind.flags & ~AV_PIX_FMT_FLAG_BE) == AV_PIX_FMT_FLAG_RGB && depth > 3 && depth % 8 != 0);
}

/// Copies one plane sample by sample. This serves alpha too, whose pictures swscale treats
/// likewise.
void copy_component(const AVFrame& frame, int plane, Frames& to, std::size_t row) {
  const AVPixFmtDescriptor& kind = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const int component = has_palette(kind) ? 0 : plane;
  const int shift_in_palette = plane == 3 ? 24 : 16 - 8 * plane;
  const std::uint32_t from_most = (1U << min(kind.comp[component].depth, 16)) - 1;
  const std::uint32_t most = (1U << to.format.bits) - 1;
  std::vector<std::uint16_t> line(frame.width);
  std::size_t at = row * frame.width * frame.height;
  for (int y = 0; y < frame.height; ++y) {
    read_component(frame, component, y, line);
    for (std::uint32_t level : line) {
      if (has_palette(kind)) {
        level =
            reinterpret_cast<const std::uint32_t*>(frame.data[1])[level] >> shift_in_palette & 255U;
      }
      if (most != from_most) level = (level * most + from_most / 2) / from_most;
      if (to.format.bits > 8) {
        to.plane<std::uint16_t>(plane)[at++] = static_cast<std::uint16_t>(level);
      } else {
        to.plane<std::uint8_t>(plane)[at++] = static_cast<std::uint8_t>(level);
      }
    }
  }
}

}  // namespace

PictureFormat planar_format(AVPixelFormat format, int width, int height) {
  const AVPixFmtDescriptor& kind = *av_pix_fmt_desc_get(planar_equivalent(format));
  PictureFormat planar{
      width, height, model_of(kind), kind.comp[0].depth, kind.log2_chroma_w, kind.log2_chroma_h};
  const AVPixFmtDescriptor& own = *av_pix_fmt_desc_get(format);
  const std::string_view name = own.name;
  if (name.starts_with("yuvj")) planar.range = ColourRange::full;
  if (name.starts_with("xyz")) planar.primaries = Primaries::bt709;
  if (name.starts_with("xyz") || (own.flags & AV_PIX_FMT_FLAG_FLOAT) != 0) {
    planar.transfer = Transfer::srgb;
    planar.range = ColourRange::full;
  }
  return planar;
}

bool has_alpha(AVPixelFormat format) {
  return (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
}

FrameHandle picture_of(const Frames& frames, std::size_t row) {
  const PictureFormat& format = frames.format;
  const AVPixelFormat layout = find_planar(format);
  if (layout == AV_PIX_FMT_NONE) {
    throw Error(fmt::format(
        "FFmpeg has no pixel format for {}-bit frames with this subsampling; put image.ycbcr "
        "before this stage, with 8, 10, 12 or 16 bits",
        format.bits));
  }
  FrameHandle picture = new_picture(layout, format.width, format.height);
  for (int plane = 0; plane < format.colour_planes(); ++plane) {
    const int to = av_pix_fmt_desc_get(layout)->comp[plane].plane;
    const int line = format.plane_width(plane) * format.sample_bytes();
    av_image_copy_plane(picture->data[to], picture->linesize[to],
                        frames.plane<std::uint8_t>(plane).data() + row * format.plane_bytes(plane),
                        line, line, format.plane_height(plane));
  }
  return picture;
}

void PlanarCopy::copy(const AVFrame& frame, Frames& to, std::size_t row) {
  const auto layout = static_cast<AVPixelFormat>(frame.format);
  const PictureFormat& format = to.format;
  if (format.has_alpha) copy_component(frame, format.colour_planes(), to, row);
  if (is_unusual_rgb(*av_pix_fmt_desc_get(layout))) {
    for (int plane = 0; plane < 3; ++plane) copy_component(frame, plane, to, row);
    return;
  }
  const AVPixelFormat planar_layout = planar_equivalent(layout);
  const AVFrame& planar = planar_layout == layout
                              ? frame
                              : scaler_.convert(frame, planar_layout, frame.width, frame.height);
  for (int plane = 0; plane < format.colour_planes(); ++plane) {
    const int from = av_pix_fmt_desc_get(planar_layout)->comp[plane].plane;
    const int line = format.plane_width(plane) * format.sample_bytes();
    av_image_copy_plane(to.plane<std::uint8_t>(plane).data() + row * format.plane_bytes(plane),
                        line, planar.data[from], planar.linesize[from], line,
                        format.plane_height(plane));
  }
}

}  // namespace headrace::video
