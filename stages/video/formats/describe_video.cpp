// What `headrace info` says of a video.
#include <fmt/core.h>

#include "video/formats/container.hpp"
#include "video/formats/decode_video.hpp"
#include "video/formats/decoder.hpp"

namespace headrace::video {
namespace {

/// Packets are not frames where fields travel apart, or where pictures are hidden or cannot be
/// decoded. So they are only counted once the file's opening has shown that they are, and the count
/// is given up if the file turns out to be damaged.
std::optional<std::int64_t> count_frames(Container& container, bool may_skip) {
  constexpr std::int64_t opening = 60;
  Decoder decoder(container.parameters(), {.threads = 0});
  std::int64_t frames = 0;
  std::int64_t shown_packets = 0;
  std::int64_t latest_tag = -1;
  const Decoder::Take count = [&](const AVFrame& /*frame*/, std::int64_t tag) {
    frames += 1;
    latest_tag = max(latest_tag, tag);
  };
  bool skipping = false;
  while (const PacketHandle packet = container.read()) {
    if ((packet->flags & AV_PKT_FLAG_DISCARD) == 0) ++shown_packets;
    if (skipping) continue;
    decoder.decode(*packet, count);
    skipping = may_skip && frames >= opening && frames == latest_tag + 1;
  }
  if (skipping) return container.take_damage() ? std::nullopt : std::optional(shown_packets);
  decoder.drain(count);
  return frames;
}

std::int64_t count_frames(const std::filesystem::path& file, Container& container) {
  // VP8's hidden pictures are packets of their own, and may start anywhere.
  if (const auto frames =
          count_frames(container, container.parameters().codec_id != AV_CODEC_ID_VP8)) {
    return *frames;
  }
  Container again(file);
  return count_frames(again, false).value_or(0);
}

}  // namespace

bool is_video(const std::filesystem::path& file) {
  try {
    const Container container(file);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Facts describe_video(const std::filesystem::path& file) {
  Container container(file);
  const std::int64_t frames = count_frames(file, container);
  if (frames == 0) throw Error("no frame of the video could be decoded");
  const AVCodecParameters& parameters = container.parameters();
  const Clock& clock = container.clock();
  const char* layout = av_get_pix_fmt_name(static_cast<AVPixelFormat>(parameters.format));
  return {{"frames", frames},
          {"width", std::int64_t{parameters.width}},
          {"height", std::int64_t{parameters.height}},
          {"frame_rate",
           fmt::format("{}/{}", clock.frame_rate.numerator, clock.frame_rate.denominator)},
          {"start_timecode", clock.start_timecode},
          {"codec", std::string(avcodec_get_name(parameters.codec_id))},
          {"pixel_format", std::string(layout != nullptr ? layout : "unknown")},
          {"suits_nvdec", suits_nvdec(parameters)}};
}

}  // namespace headrace::video
