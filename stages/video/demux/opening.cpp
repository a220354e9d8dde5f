#include "video/demux/opening.hpp"

#include "video/decode/decoder.hpp"

namespace headrace::video {

Opening inspect_opening(const ReelName& name) {
  const std::unique_ptr<PacketSource> reel = open_packet_source(name, Purpose::decoding);
  if (reel->is_numbered) return {true, 0};
  Opening opening;
  std::int64_t frames = 0;
  std::int64_t hidden = 0;
  std::int64_t latest_tag = -1;
  const Decoder::Take count = [&](const AVFrame& frame, std::int64_t tag) {
    if (frames++ == 0) opening.first_stamp = frame.best_effort_timestamp;
    latest_tag = max(latest_tag, tag);
  };
  const std::int64_t enough = is_intra(*reel->parameters) ? 4 : 60;
  // Threads that share a frame cost no delay, so those codecs get all the cores.
  Decoder decoder(*reel->parameters, {.threads = carries_damage_over(*reel->parameters) ? 0 : 4});
  // Reordering keeps the two counts apart for a few frames at a time.
  while (!opening.packets_are_frames && frames < 2 * enough) {
    std::optional<Packet> packet = reel->read();
    if (!packet) break;
    reel->load(*packet);
    hidden += is_shown(*packet) ? 0 : 1;
    decoder.decode(*packet->data, count);
    opening.packets_are_frames = frames >= enough && frames + hidden == latest_tag + 1;
  }
  // VP8's hidden pictures are packets of their own, and may start anywhere.
  if (reel->parameters->codec_id == AV_CODEC_ID_VP8) opening.packets_are_frames = false;
  return opening;
}

}  // namespace headrace::video
