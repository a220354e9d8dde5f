// Says which streams NVDEC decodes to the same pixels as software does.
#pragma once

#include <algorithm>
#include <array>

#include "video/libav/libav.hpp"

namespace headrace::video {

/// What NVDEC takes of one codec. Pictures must be 4:2:0, and sides are in pixels.
struct NvdecCodec {
  AVCodecID id;
  bool takes_10_and_12_bits;
  int least_side;
  int most_side;
};

/// MPEG-1 and MPEG-2 are left out. NVDEC does not report their damage, and leaves in the picture
/// whatever its memory held. A dozen cores also decode them as quickly as all of its engines.
inline constexpr std::array nvdec_codecs = {
    NvdecCodec{AV_CODEC_ID_H264, false, 48, 4096}, NvdecCodec{AV_CODEC_ID_HEVC, true, 144, 8192},
    NvdecCodec{AV_CODEC_ID_VP8, false, 48, 4080}, NvdecCodec{AV_CODEC_ID_VP9, true, 128, 8192}};

inline bool suits_nvdec(AVCodecID id, int profile, int format, int width, int height) {
  constexpr int h264_lossless_profile = 244;
  const auto codec = std::ranges::find(nvdec_codecs, id, &NvdecCodec::id);
  if (codec == nvdec_codecs.end() || (id == AV_CODEC_ID_H264 && profile == h264_lossless_profile)) {
    return false;
  }
  const bool has_8_bits = format == AV_PIX_FMT_YUV420P || format == AV_PIX_FMT_YUVJ420P;
  const bool has_more_bits = format == AV_PIX_FMT_YUV420P10 || format == AV_PIX_FMT_YUV420P12;
  // libav misplaces the colour planes of a surface with an odd side.
  return (has_8_bits || (has_more_bits && codec->takes_10_and_12_bits)) && width % 2 == 0 &&
         height % 2 == 0 && min(width, height) >= codec->least_side &&
         max(width, height) <= codec->most_side;
}

inline bool suits_nvdec(const AVCodecParameters& parameters) {
  return suits_nvdec(parameters.codec_id, parameters.profile, parameters.format, parameters.width,
                     parameters.height);
}

}  // namespace headrace::video
