#include "video/demux/packet_source.hpp"

#include <fmt/core.h>

#include "video/demux/container.hpp"
#include "video/demux/numbered_frames.hpp"

namespace headrace::video {

void require_sides(const std::array<std::int64_t, 2>& size) {
  if (max(size[0], size[1]) <= longest_side) return;
  throw Error(fmt::format("the pictures are {} x {}, and the limit is {} a side", size[0], size[1],
                          longest_side));
}

std::string PacketSource::time_of(std::int64_t stamp) const {
  if (stamp == no_stamp) return "an unknown time";
  const std::int64_t seconds =
      max<std::int64_t>(0, av_rescale_rnd(av_sat_sub64(stamp, start), clock.tick.numerator,
                                          clock.tick.denominator, AV_ROUND_DOWN));
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::unique_ptr<PacketSource> open_packet_source(const ReelName& name) {
  if (name.files.size() == 1) return std::make_unique<Container>(name.files.front());
  return std::make_unique<NumberedFrames>(name);
}

bool is_intra(const AVCodecParameters& parameters) {
  const AVCodecDescriptor* descriptor = avcodec_descriptor_get(parameters.codec_id);
  return parameters.codec_id == AV_CODEC_ID_FFV1 || parameters.codec_id == AV_CODEC_ID_PNG ||
         (descriptor != nullptr && (descriptor->props & AV_CODEC_PROP_INTRA_ONLY) != 0);
}

}  // namespace headrace::video
