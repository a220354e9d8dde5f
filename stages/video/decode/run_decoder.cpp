#include "video/decode/run_decoder.hpp"

#include <fmt/format.h>

#include <utility>

#include "video/decode/nvdec/nvdec_driver.hpp"
#include "video/libav/pictures.hpp"

namespace headrace::video {

bool RunDecoder::Boundary::passed_by(std::int64_t frame_tag) const {
  if (entry != Entry::open) return frame_tag >= tag;
  return frame_tag == tag ||
         frame_tag >= tag + overlap_packets;  // The second test holds if the key frame is lost.
}

RunDecoder::RunDecoder(Feed& feed, const DecodeRequest& request, const PacketSource& source,
                       Decoder& decoder, CopySurface copy_surface,
                       std::unique_lock<std::mutex> starting)
    : feed_(feed),
      source_(source),
      selects_frames_(request.keys->selector != nullptr),
      expects_nvdec_(decoder.stream_owner() != nullptr),
      decoder_(decoder),
      reader_(feed, request.reel),
      batcher_(feed, request, source, copy_surface),
      holds_overlap_(decoder.has_state()),
      starting_(std::move(starting)) {}

std::uint64_t RunDecoder::decode(Run run, PacketRun& packets) {
  // A codec that carries damage over starts each run afresh anyway, and has no frame threads.
  const bool may_redo =
      decoder_.stream_owner() == nullptr && !carries_damage_over(*source_.parameters);
  const auto first_packet = [&] {
    std::optional<Packet> packet = reader_.next();
    if (!packet) throw Error("a run has no packets");
    return std::move(*packet);
  };
  reader_.start(packets, may_redo);
  Packet first = first_packet();
  const Entry entry = first.entry;
  prepare_for(entry);
  Pass pass = begin_pass(decoder_, run, packets, entry);
  pass.stops_at_damage = may_redo;
  decode_pass(pass, packets, std::move(first));
  if (selects_frames_ && (pass.has_stopped || pass.is_damaged)) throw StartOver();
  if (!pass.has_stopped) return pass.frames;

  decoder_.reopen(*source_.parameters);
  reader_.rewind();
  Decoder serial(*source_.parameters, {.threads = 1, .x264_build = decoder_.x264_build()});
  Pass second = begin_pass(serial, run, packets, entry);
  second.rows_to_skip = pass.rows;
  decode_pass(second, packets, first_packet());
  holds_overlap_ = false;
  return second.frames;
}

RunDecoder::Pass RunDecoder::begin_pass(Decoder& decoder, Run run, const PacketRun& packets,
                                        Entry entry) {
  const std::int64_t first_tag = decoder.packets_sent();
  return {decoder, run, {first_tag, entry}, packets.starts_file, Origins(first_tag), first_tag};
}

void RunDecoder::decode_pass(Pass& pass, const PacketRun& packets, Packet first) {
  Decoder& decoder = pass.decoder;
  std::optional<Packet> packet = std::move(first);
  for (; packet && !pass.ended; packet = reader_.next()) {
    feed(pass, std::move(*packet));
    starting_ = {};
    if (pass.has_stopped) return;
  }
  holds_overlap_ = pass.ended;
  const bool all_out =
      !pass.end && std::cmp_equal(pass.frames, decoder.packets_sent() - pass.start.tag);
  if (!pass.ended && !all_out) {
    decoder.drain([&](const AVFrame& frame, std::int64_t tag) { take(pass, frame, tag); });
    report_damage(pass);
    // Frames from past an open GOP's start were kept without its key frame ever coming out.
    if (pass.end && !pass.ended && pass.end->entry == Entry::open) {
      mark_broken(pass, pass.end->tag - 1, "a key frame was lost");
    }
    if (pass.has_stopped) return;
  }
  fill_missing_frames(pass, pass.end ? pass.end->tag : decoder.packets_sent(), nullptr);
  if (!packet && packets.is_cut_off) flag_latest_row(pass, Flaw::cut_off);
  if (pass.unmarked && (!pass.end || *pass.unmarked < pass.end->tag)) {
    flag_latest_row(pass, Flaw::broken);
  }
  has_met_damage_ = has_met_damage_ || pass.is_damaged;
  batcher_.flush(pass.run);
}

void RunDecoder::feed(Pass& pass, Packet packet) {
  if (pass.stops_at_damage && packet.flaw != Flaw::none) {
    pass.has_stopped = true;
    return;
  }
  if (packet.is_overlap && !pass.end) pass.end = {pass.decoder.packets_sent(), packet.entry};
  source_.load(packet);
  packet.marks = source_.marks_of(packet);
  if (packet.deck_flaw != Flaw::none) {
    feed_.damaged("tape_errors",
                  "the DV deck has flagged errors near " + source_.time_of(packet.stamp()), 1);
  }
  pass.origins.add(packet);
  pass.is_damaged = pass.is_damaged || packet.flaw != Flaw::none;
  if (packet.flaw == Flaw::missing) return pass.decoder.pass_over();
  pass.decoder.context().skip_frame = packet.is_needed ? AVDISCARD_DEFAULT : AVDISCARD_NONREF;
  pass.decoder.decode(*packet.data,
                      [&](const AVFrame& frame, std::int64_t tag) { take(pass, frame, tag); });
  report_damage(pass);
}

void RunDecoder::prepare_for(Entry entry) {
  // H.264 on NVDEC needs no reset before an IDR frame. That frame pushes out what is left of the
  // overlap, which still has the last run's tags.
  const bool goes_on = entry == Entry::clean && decoder_.on_nvdec() &&
                       source_.parameters->codec_id == AV_CODEC_ID_H264;
  if (decoder_.has_state() && (entry == Entry::open || holds_overlap_) && !goes_on) {
    decoder_.reset();
  }
  if (decoder_.packets_sent() > 0 && carries_damage_over(*source_.parameters)) {
    decoder_.reopen(*source_.parameters);
  }
  decoder_.take_damage();
  decoder_.take_sign_of_damage();
}

void RunDecoder::add_row(Pass& pass, const AVFrame& frame, AVPixelFormat layout,
                         const Origin& origin) {
  if (pass.rows++ >= pass.rows_to_skip) batcher_.add(pass.run, frame, layout, origin);
}

void RunDecoder::flag_latest_row(const Pass& pass, Flaw flaw) {
  if (pass.rows >= pass.rows_to_skip) batcher_.set_flaw(flaw);
}

void RunDecoder::take(Pass& pass, const AVFrame& frame, std::int64_t tag) {
  // Only codecs that are cut into runs are sure to carry tags.
  const bool is_stale = tag < pass.start.tag && pass.start.tag > 0;
  pass.started = pass.started || (!is_stale && pass.start.passed_by(tag));
  pass.ended = pass.ended || (pass.end && pass.end->passed_by(tag));
  if (is_stale || !pass.started || pass.ended) return;

  const bool on_nvdec = frame.format == AV_PIX_FMT_CUDA;
  if (!on_nvdec && std::exchange(expects_nvdec_, false)) {
    feed_.warn("software_decoding", "NVDEC could not be used, so the CPU decoded the video", 1);
  }
  report_damage(pass);
  const bool is_concealed = frame.decode_error_flags != 0 ||
                            (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0 ||
                            (on_nvdec && nvdec_concealed(frame));
  if (is_concealed && pass.origins[tag].flaw != Flaw::broken) {
    mark_broken(pass, tag, "part of a picture was lost");
  }
  if (pass.has_stopped) return;
  fill_missing_frames(pass, tag, &frame);
  Origin origin = pass.origins[tag];
  origin.pts = frame.pts;
  origin.dts = frame.pkt_dts;
  origin.duration = duration_of(frame);
  // Where a packet was lost whole, the frame before the gap is marked.
  const bool went_unmarked = pass.unmarked && origin.is_key && tag > *pass.unmarked;
  if (went_unmarked) flag_latest_row(pass, Flaw::broken);
  if (went_unmarked || origin.flaw == Flaw::broken) pass.unmarked.reset();
  add_row(pass, frame,
          on_nvdec ? pass.decoder.software_format() : static_cast<AVPixelFormat>(frame.format),
          origin);
  ++pass.frames;
  pass.origins.forget_long_before(tag);
  if (is_intra(*source_.parameters)) pass.latest.reset(allocated(av_frame_clone(&frame)));
}

/// In an intra-only codec every packet is a frame. So a packet before `until_tag` that gave none
/// gets a copy of a neighbouring frame, or else a black one.
void RunDecoder::fill_missing_frames(Pass& pass, std::int64_t until_tag, const AVFrame* next) {
  const std::int64_t first_tag = std::exchange(pass.next_tag, until_tag + 1);
  if (!pass.is_damaged || !is_intra(*source_.parameters)) return;
  for (std::int64_t tag = max(first_tag, pass.start.tag); tag < until_tag; ++tag) {
    Origin origin = pass.origins[tag];
    if (!origin.is_shown) continue;
    if (!pass.latest) {
      pass.latest = next != nullptr ? FrameHandle(allocated(av_frame_clone(next)))
                                    : black_picture(*source_.parameters);
    }
    origin.flaw = Flaw::missing;
    add_row(pass, *pass.latest, static_cast<AVPixelFormat>(pass.latest->format), origin);
    pass.unmarked.reset();
  }
}

/// A run that starts at an open GOP lacks the pictures before it, and libavcodec logs errors about
/// them. H.264 does so while it decodes the key frame's leading frames, and a little later when the
/// stream tells it to drop those references. HEVC skips a leading frame's first slice, and then
/// complains of its other slices.
bool RunDecoder::is_harmless(const Pass& pass, const Decoder::Damage& damage) const {
  if (!damage.only_logged || pass.start.entry == Entry::clean) return false;
  const AVCodecID codec = source_.parameters->codec_id;
  if (codec == AV_CODEC_ID_HEVC) {
    return pass.frames == 0 && damage.text.starts_with("First slice in a frame missing");
  }
  if (codec != AV_CODEC_ID_H264) return false;
  const bool forgetting =
      damage.text.starts_with("mmco") || damage.text.starts_with("number of reference frames");
  return pass.frames == 0 ||
         (forgetting && pass.decoder.packets_sent() <= pass.start.tag + overlap_packets);
}

void RunDecoder::report_damage(Pass& pass) {
  if (pass.stops_at_damage && pass.decoder.take_sign_of_damage()) pass.has_stopped = true;
  for (const Decoder::Damage& damage : pass.decoder.take_damage()) {
    if (!is_harmless(pass, damage)) mark_broken(pass, damage.tag, damage.text);
  }
}

void RunDecoder::mark_broken(Pass& pass, std::int64_t tag, const std::string& cause) {
  if (pass.stops_at_damage) {
    pass.has_stopped = true;
    return;
  }
  if (pass.origins[tag].flaw == Flaw::none) pass.unmarked = tag;
  pass.origins.mark_broken(tag);
  pass.is_damaged = true;
  const Origin& origin = pass.origins[tag];
  feed_.damaged(
      "damaged_picture",
      fmt::format("damaged picture data near {}: {}",
                  source_.time_of(origin.pts != no_stamp ? origin.pts : origin.dts), cause),
      1);
}

}  // namespace headrace::video
