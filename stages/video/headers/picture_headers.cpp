#include "video/headers/picture_headers.hpp"

#include <algorithm>
#include <utility>

#include "video/headers/header_bits.hpp"

namespace headrace::video {
namespace {

/// Reads a clock timestamp from its counting type on, as H.264 (D.1.3) and HEVC (D.2.27) have it.
/// One that leaves out its hours gives nothing.
std::optional<Timecode> read_clock_timestamp(HeaderBits& bits, int frame_bits) {
  constexpr int drop_frame_counting = 4;
  Timecode read{.drops_frames = bits.take(5) == drop_frame_counting};
  const bool is_full = bits.flag();
  bits.skip(2);
  read.frames = bits.take(frame_bits);
  for (auto [field, size] : {std::pair(&read.seconds, 6), {&read.minutes, 6}, {&read.hours, 5}}) {
    if (!is_full && !bits.flag()) return std::nullopt;
    *field = bits.take(size);
  }
  return !bits.is_overdrawn() && read.exists_at(100) ? std::optional(read) : std::nullopt;
}

void skip_scaling_lists(HeaderBits& bits, int lists) {
  for (int list = 0; list < lists; ++list) {
    if (!bits.flag()) continue;
    for (int i = 0, scale = 8; i < (list < 6 ? 16 : 64) && scale != 0; ++i) {
      const int code = bits.golomb();
      scale = (scale + (code % 2 == 1 ? (code + 1) / 2 : -code / 2)) & 255;
    }
  }
}

/// Reads H.264's HRD parameters if they are there. Returns the bits of the two delays with which
/// a picture timing message then starts, or else 0.
int read_delay_bits(HeaderBits& bits) {
  if (!bits.flag()) return 0;
  const int schedules = min(bits.golomb() + 1, 32);
  bits.skip(8);
  for (int i = 0; i < schedules; ++i) {
    bits.skip_golombs(2);
    bits.skip(1);
  }
  bits.skip(5);
  const int removal = bits.take(5) + 1;
  const int output = bits.take(5) + 1;
  bits.skip(5);
  return removal + output;
}

/// Skips what H.264's VUI says of aspect, overscan, colour and chroma siting.
void skip_picture_description(HeaderBits& bits) {
  if (bits.flag() && bits.take(8) == 255) bits.skip(32);
  if (bits.flag()) bits.skip(1);
  if (bits.flag()) {
    bits.skip(4);
    if (bits.flag()) bits.skip(24);
  }
  if (bits.flag()) bits.skip_golombs(2);
}

void read_hevc_unit(ByteSpan unit, PictureHeader& header) {
  constexpr int prefix_sei = 39;
  constexpr std::size_t time_code = 136;
  if ((unit[0] >> 1 & 0x3f) != prefix_sei || header.timecode) return;
  HeaderBits bits(sei_message(unit, 2, time_code));
  if (bits.take(2) == 0 || !bits.flag()) return;
  bits.skip(1);
  header.timecode = read_clock_timestamp(bits, 9);
}

}  // namespace

PictureHeaders::PictureHeaders(const AVCodecParameters& parameters)
    : codec_(parameters.codec_id), length_size_(unit_length_size(parameters)) {
  if (codec_ != AV_CODEC_ID_H264) return;
  const ByteSpan extradata(parameters.extradata, parameters.extradata_size);
  PictureHeader unused;
  if (length_size_ == 0) {
    for_each_unit(extradata, 0, [&](ByteSpan unit) { read_h264_unit(unit, unused); });
  } else if (extradata.size() > 8) {
    read_h264_unit(extradata.subspan(8), unused);  // A record's first sequence set starts here.
  }
}

PictureHeader PictureHeaders::read(const AVPacket& packet, bool is_thorough) {
  const ByteSpan bytes(packet.data, is_thorough ? packet.size : min(packet.size, 4096));
  const bool is_key = (packet.flags & AV_PKT_FLAG_KEY) != 0;
  PictureHeader header;
  if (codec_ == AV_CODEC_ID_H264) {
    if (!is_key && !sequence_.may_have_fields && !sequence_.has_picture_structure) return header;
    for_each_unit(bytes, length_size_, [&](ByteSpan unit) { read_h264_unit(unit, header); });
  } else if (codec_ == AV_CODEC_ID_HEVC) {
    for_each_unit(bytes, length_size_, [&](ByteSpan unit) { read_hevc_unit(unit, header); });
  } else if (is_key && (codec_ == AV_CODEC_ID_MPEG1VIDEO || codec_ == AV_CODEC_ID_MPEG2VIDEO)) {
    header = read_gop(bytes);
  }
  return header;
}

/// The fields are those of ITU-T H.262, 6.2.2 and 6.2.3.
PictureHeader PictureHeaders::read_gop(ByteSpan bytes) {
  const auto after = [&](char code) {
    const std::array<char, 4> start_code = {0, 0, 1, code};
    const ByteSpan rest =
        bytes.subspan(min(find_bytes(bytes, start_code.data(), 4) + 4, bytes.size()));
    return HeaderBits(rest.first(min<std::size_t>(rest.size(), 4)));
  };
  constexpr std::array<AVRational, 8> rates = {{{24'000, 1001},
                                                {24, 1},
                                                {25, 1},
                                                {30'000, 1001},
                                                {30, 1},
                                                {50, 1},
                                                {60'000, 1001},
                                                {60, 1}}};
  HeaderBits sequence = after('\xb3');
  sequence.skip(28);
  if (const int code = sequence.take(4); code >= 1 && code <= 8) {
    sequence_.frame_rate = rates.at(code - 1);
  }
  HeaderBits gop = after('\xb8');
  Timecode read{.drops_frames = gop.flag()};
  read.hours = gop.take(5);
  read.minutes = gop.take(6);
  gop.skip(1);
  read.seconds = gop.take(6);
  read.frames = gop.take(6);
  const bool is_closed = gop.flag();
  const int leading_frames = after('\0').take(10);
  if (gop.is_overdrawn() || !read.exists_at(60) || leading_frames > 16) return {};
  return {read, leading_frames, !is_closed};
}

void PictureHeaders::read_h264_unit(ByteSpan unit, PictureHeader& header) {
  enum : std::uint8_t { slice = 1, idr_slice = 5, sei = 6, sequence_set = 7 };
  const int type = unit[0] & 0x1f;
  if (type == sequence_set) read_h264_sequence(unit);
  if ((type == slice || type == idr_slice) && sequence_.may_have_fields) {
    HeaderBits bits(unescaped(unit.first(min<std::size_t>(unit.size(), 16)), 1));
    const bool starts_picture = bits.golomb() == 0;
    bits.skip_golombs(2);
    bits.skip(sequence_.bits_before_field_flag);
    if (starts_picture && bits.flag()) ++header.fields;
  }
  if (type == sei && sequence_.has_picture_structure && !header.timecode) {
    constexpr std::size_t picture_timing = 1;
    HeaderBits bits(sei_message(unit, 1, picture_timing));
    bits.skip(sequence_.delay_bits + 4);
    if (!bits.flag()) return;
    bits.skip(3);
    header.timecode = read_clock_timestamp(bits, 8);
  }
}

/// The fields are those of ITU-T H.264, 7.3.2.1.1 and E.1.1.
void PictureHeaders::read_h264_sequence(ByteSpan unit) {
  HeaderBits bits(unescaped(unit, 1));
  Sequence read;
  const int profile = bits.take(8);
  bits.skip(16);
  bits.golomb();
  if (profile != 66 && profile != 77 && profile != 88) {
    const bool is_444 = bits.golomb() == 3;
    if (is_444 && bits.flag()) read.bits_before_field_flag = 2;
    bits.skip_golombs(2);
    bits.skip(1);
    if (bits.flag()) skip_scaling_lists(bits, is_444 ? 12 : 8);
  }
  read.bits_before_field_flag += min(bits.golomb(), 12) + 4;
  const int order_type = bits.golomb();
  if (order_type == 0) bits.golomb();
  if (order_type == 1) {
    bits.skip(1);
    bits.skip_golombs(2);
    bits.skip_golombs(bits.golomb());
  }
  bits.golomb();
  bits.skip(1);
  bits.skip_golombs(2);
  read.may_have_fields = !bits.flag();
  bits.skip(read.may_have_fields ? 2 : 1);
  if (bits.flag()) bits.skip_golombs(4);
  if (bits.flag()) {
    skip_picture_description(bits);
    if (bits.flag()) {
      bits.skip(1);
      const std::int64_t tick = bits.take(31);
      bits.skip(1);
      const int scale = bits.take(31);
      bits.skip(1);
      if (tick > 0) av_reduce(&read.frame_rate.num, &read.frame_rate.den, scale, 2 * tick, 1 << 30);
    }
    read.delay_bits = read_delay_bits(bits);
    read.delay_bits = max(read.delay_bits, read_delay_bits(bits));
    if (read.delay_bits > 0) bits.skip(1);
    read.has_picture_structure = bits.flag();
  }
  if (!bits.is_overdrawn()) sequence_ = read;
}

}  // namespace headrace::video
