#include "video/demux/entry_points.hpp"

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "video/headers/nal_units.hpp"

namespace headrace::video {
namespace {

/// Whether an H.264 SEI unit has a recovery point with recovery_frame_cnt 0 and exact_match_flag 1.
bool recovers_at_once(ByteSpan unit) {
  constexpr std::size_t recovery_point = 6;
  const std::vector<std::uint8_t> message = sei_message(unit, 1, recovery_point);
  return !message.empty() && message[0] >> 6U == 0b11;
}

int find_x264_build(ByteSpan data) {
  const std::string_view banner = "x264 - core ";
  const std::size_t at = find_bytes(data, banner.data(), banner.size());
  int build = -1;
  const char* text = reinterpret_cast<const char*>(data.data());
  if (at < data.size()) std::from_chars(text + at + banner.size(), text + data.size(), build);
  return build;
}

bool has_independent_key_frames(const AVCodecParameters& parameters) {
  const AVCodecID codec = parameters.codec_id;
  if (codec == AV_CODEC_ID_VP8 || codec == AV_CODEC_ID_VP9 || codec == AV_CODEC_ID_AV1) return true;
  // Most codecs send a palette once, and then only when it changes.
  const bool has_own_palette = codec == AV_CODEC_ID_PNG || codec == AV_CODEC_ID_TIFF;
  return is_intra(parameters) && (parameters.format != AV_PIX_FMT_PAL8 || has_own_palette);
}

}  // namespace

EntryPoints::EntryPoints(const AVCodecParameters& parameters)
    : codec_(parameters.codec_id),
      extradata_(parameters.extradata, parameters.extradata_size),
      length_size_(unit_length_size(parameters)),
      has_independent_key_frames_(has_independent_key_frames(parameters)),
      splices_(parameters) {}

Entry EntryPoints::classify(const AVPacket& packet) {
  if (std::exchange(first_, false) && codec_ == AV_CODEC_ID_H264) {
    x264_build_ = find_x264_build(ByteSpan(packet.data, packet.size));
  }
  Findings found = inspect(packet);
  const bool is_splice = splices_.is_splice(packet, found.entry == Entry::clean);
  if (av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr) {
    headers_changed_ = found.has_headers = true;
  }
  if (is_splice) return Entry::splice;
  const int flags = packet.flags & (AV_PKT_FLAG_KEY | AV_PKT_FLAG_DISCARD | AV_PKT_FLAG_CORRUPT);
  return flags == AV_PKT_FLAG_KEY && (found.has_headers || !headers_changed_) ? found.entry
                                                                              : Entry::none;
}

EntryPoints::Findings EntryPoints::inspect(const AVPacket& packet) {
  const ByteSpan data(packet.data, packet.size);
  Findings found;
  if (codec_ == AV_CODEC_ID_H264) {
    for_each_unit(data, length_size_, [&](ByteSpan unit) { inspect_h264_unit(unit, found); });
  } else if (codec_ == AV_CODEC_ID_HEVC) {
    for_each_unit(data, length_size_, [&](ByteSpan unit) { inspect_hevc_unit(unit, found); });
  } else if (codec_ == AV_CODEC_ID_MPEG1VIDEO || codec_ == AV_CODEC_ID_MPEG2VIDEO) {
    // A sequence header resets the quantiser matrices, which are all that outlives a GOP.
    const bool is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
    if (is_key && find_bytes(data, "\0\0\1\xb3", 4) < data.size()) found = {Entry::open, true};
  } else if (has_independent_key_frames_) {
    found.entry = Entry::clean;
  }
  return found;
}

void EntryPoints::inspect_h264_unit(ByteSpan unit, Findings& found) {
  enum : std::uint8_t { idr_slice = 5, sei = 6, sequence_set = 7, picture_set = 8 };
  const int type = unit[0] & 0x1f;
  if (type == idr_slice) found.entry = Entry::clean;
  if (type == sei && found.entry == Entry::none && recovers_at_once(unit)) {
    found.entry = Entry::open;
  }
  if (type == sequence_set) found.has_headers = true;
  if (type == sequence_set || type == picture_set) note_header(unit);
}

void EntryPoints::inspect_hevc_unit(ByteSpan unit, Findings& found) {
  enum : std::uint8_t {
    idr_with_leaders = 19,
    idr = 20,
    cra = 21,
    video_set = 32,
    sequence_set = 33,
    picture_set = 34
  };
  const int type = unit[0] >> 1 & 0x3f;
  if (type == idr_with_leaders || type == idr) found.entry = Entry::clean;
  if (type == cra) found.entry = Entry::open;
  if (type == sequence_set) found.has_headers = true;
  if (type >= video_set && type <= picture_set) note_header(unit);
}

void EntryPoints::note_header(ByteSpan unit) {
  if (find_bytes(extradata_, unit.data(), unit.size()) == extradata_.size()) {
    headers_changed_ = true;
  }
}

}  // namespace headrace::video
