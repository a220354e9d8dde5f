#include "video/encode/split/lossless.hpp"

#include "video/headers/header_bits.hpp"
#include "video/headers/nal_units.hpp"

namespace headrace::video {
namespace {

/// Reads qpprime_y_zero_transform_bypass_flag, if this is an SPS (ITU-T H.264, 7.3.2.1.1).
bool is_lossless_h264(ByteSpan unit) {
  HeaderBits bits(unescaped(unit, 1));
  const int profile = bits.take(8);
  bits.skip(16);
  bits.skip_golombs(1);
  if (bits.golomb() == 3) bits.skip(1);
  bits.skip_golombs(2);
  const bool has_flag = profile == 244 || profile == 144 || profile == 44;
  return (unit[0] & 0x1fU) == 7 && has_flag && bits.flag();
}

/// Reads transquant_bypass_enabled_flag, if this is a PPS (ITU-T H.265, 7.3.2.3.1).
bool is_lossless_hevc(ByteSpan unit) {
  HeaderBits bits(unescaped(unit, 2));
  bits.skip_golombs(2);
  bits.skip(7);
  bits.skip_golombs(3);
  bits.skip(2);
  if (bits.flag()) bits.skip_golombs(1);
  bits.skip_golombs(2);
  bits.skip(3);
  return unit[0] >> 1U == 34 && bits.flag();
}

/// Returns whether any of the stream's parameter sets passes the test.
bool has_parameter_set(const AVCodecParameters& parameters, bool (*test)(ByteSpan)) {
  ByteSpan bytes(parameters.extradata, parameters.extradata_size);
  bool is_found = false;
  const auto visit = [&](ByteSpan unit) { is_found = is_found || test(unit); };
  if (unit_length_size(parameters) == 0) {
    for_each_unit(bytes, 0, visit);
  } else if (parameters.codec_id == AV_CODEC_ID_H264) {
    for_each_unit(bytes.subspan(min<std::size_t>(6, bytes.size())), 2, visit);
  } else {
    // An hvcC box has an array for each type of unit, which starts with the type and a count.
    for (std::size_t at = 23; at + 3 < bytes.size();) {
      std::size_t units = 256 * bytes[at + 1] + bytes[at + 2];
      const std::size_t first = at += 3;
      for (; units > 0 && at + 2 < bytes.size(); --units) at += 2 + 256 * bytes[at] + bytes[at + 1];
      for_each_unit(bytes.subspan(first, min(at, bytes.size()) - first), 2, visit);
    }
  }
  return is_found;
}

}  // namespace

bool is_lossless(const AVCodecParameters& parameters, const AVCodecContext& decoder,
                 const AVFrame& frame) {
  switch (parameters.codec_id) {
    case AV_CODEC_ID_H264: return has_parameter_set(parameters, is_lossless_h264);
    case AV_CODEC_ID_HEVC: return has_parameter_set(parameters, is_lossless_hevc);
    case AV_CODEC_ID_VP9: return has_decoded_lossless(decoder, frame);
    // The other codecs that can be either do not say which, and so get the benefit of the doubt.
    default:
      return (avcodec_descriptor_get(parameters.codec_id)->props & AV_CODEC_PROP_LOSSLESS) != 0;
  }
}

}  // namespace headrace::video
