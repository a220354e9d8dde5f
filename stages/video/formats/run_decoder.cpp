#include "video/formats/run_decoder.hpp"

#include <fmt/core.h>

#include <utility>

namespace headrace::video {

bool RunDecoder::Seam::passed_by(std::int64_t frame_tag) const {
  if (entry != Entry::open) return frame_tag >= tag;
  return frame_tag == tag ||
         frame_tag >= tag + overlap_packets;  // The second, if the key frame is lost.
}

RunDecoder::RunDecoder(Feed& feed, const DecodeRequest& request, const Container& container,
                       const DecoderSettings& settings)
    : feed_(feed),
      container_(container),
      expects_nvdec_(settings.gpu != nullptr),
      decoder_(container.parameters(), settings),
      batcher_(feed, request, container.clock()) {}

std::uint64_t RunDecoder::decode(PacketRun& packets) {
  std::optional<Packet> packet = packets.packets.pop(feed_);
  if (!packet) throw Error("a run has no packets");
  prepare_for(packet->entry);
  Pass pass{
      packets.run, {decoder_.packets_sent(), packet->entry}, packets.starts_file, std::nullopt};
  const Decoder::Take sort_frame = [&](const AVFrame& frame, std::int64_t tag) {
    take(pass, frame, tag);
  };
  PacketHandle last;
  for (; packet && !pass.ended; packet = packets.packets.pop(feed_)) {
    if (packet->is_overlap && !pass.end) pass.end = {decoder_.packets_sent(), packet->entry};
    decoder_.decode(*packet->data, sort_frame);
    last = std::move(packet->data);
    report_damage(pass, *last);
  }
  holds_overlap_ = pass.ended;
  const bool all_out =
      !pass.end && std::cmp_equal(pass.frames, decoder_.packets_sent() - pass.start.tag);
  if (!pass.ended && !all_out) {
    decoder_.drain(sort_frame);
    // Frames from past an open seam were kept without its key frame ever coming out.
    pass.concealed = pass.concealed || (pass.end && !pass.ended && pass.end->entry == Entry::open);
    report_damage(pass, *last);
  }
  batcher_.flush(packets.run);
  feed_.close(packets.run);
  return pass.frames;
}

void RunDecoder::prepare_for(Entry entry) {
  // An IDR frame may follow anything. It pushes out what is left of the overlap, under old tags.
  const bool goes_on = entry == Entry::clean && decoder_.on_nvdec() &&
                       container_.parameters().codec_id == AV_CODEC_ID_H264;
  if (decoder_.packets_sent() > 0 && (entry == Entry::open || holds_overlap_) && !goes_on) {
    decoder_.reset();
  }
  decoder_.take_damage();
}

void RunDecoder::take(Pass& pass, const AVFrame& frame, std::int64_t tag) {
  // Only codecs that are dealt in runs are sure to carry tags.
  const bool is_stale = tag < pass.start.tag && pass.start.tag > 0;
  pass.started = pass.started || (!is_stale && pass.start.passed_by(tag));
  pass.ended = pass.ended || (pass.end && pass.end->passed_by(tag));
  if (is_stale || !pass.started || pass.ended) return;

  const bool on_nvdec = frame.format == AV_PIX_FMT_CUDA;
  if (!on_nvdec && std::exchange(expects_nvdec_, false)) {
    feed_.warn("software_decoding", "NVDEC could not be used, so the CPU decoded the video", 1);
  }
  pass.concealed =
      pass.concealed || frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
  batcher_.add(pass.run, frame,
               on_nvdec ? decoder_.software_format() : static_cast<AVPixelFormat>(frame.format));
  ++pass.frames;
}

/// H.264 logs the loss of the pictures before an open GOP, which it was never given: while it
/// decodes the frames that lead the key frame, and a little later when it is told to forget them.
bool RunDecoder::is_harmless(const Pass& pass, const Decoder::Damage& damage) const {
  if (!damage.only_logged || pass.start.entry == Entry::clean ||
      container_.parameters().codec_id != AV_CODEC_ID_H264) {
    return false;
  }
  const bool forgetting =
      damage.text.starts_with("mmco") || damage.text.starts_with("number of reference frames");
  return pass.frames == 0 ||
         (forgetting && decoder_.packets_sent() <= pass.start.tag + overlap_packets);
}

void RunDecoder::report_damage(Pass& pass, const AVPacket& packet) {
  std::optional<Decoder::Damage> damage = decoder_.take_damage();
  if (damage && is_harmless(pass, *damage)) damage.reset();
  if (!std::exchange(pass.concealed, false) && !damage) return;
  feed_.damaged("damaged_picture",
                fmt::format("damaged picture data near {}: {}", container_.time_of(packet),
                            damage ? damage->text : "part of a picture was lost"),
                1);
}

}  // namespace headrace::video
