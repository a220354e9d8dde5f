#include "video/demux/packet_source.hpp"

#include <fmt/format.h>

#include <cmath>
#include <headrace/video/decoder_backend.hpp>

#include "video/demux/container.hpp"
#include "video/demux/numbered_frames.hpp"
#include "video/headers/dpx_header.hpp"
#include "video/headers/dv_frame.hpp"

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

void PacketSource::load(Packet& packet) const {
  const auto held = static_cast<std::size_t>(packet.data->size);
  if (held == packet.bytes) return;
  check(av_grow_packet(packet.data.get(), static_cast<int>(packet.bytes - held)), "hold a frame");
  read_rest(packet, 0,
            std::as_writable_bytes(std::span(packet.data->data + held, packet.bytes - held)));
}

void PacketSource::read_bytes(const Packet& packet, std::size_t offset,
                              std::span<std::byte> to) const {
  if (offset > packet.bytes || to.size() > packet.bytes - offset) {
    throw Error("a decoder read past the end of a packet");
  }
  const auto held = static_cast<std::size_t>(packet.data->size);
  const std::size_t in_memory = min(held - min(offset, held), to.size());
  if (in_memory > 0) std::memcpy(to.data(), packet.data->data + offset, in_memory);
  if (in_memory < to.size()) read_rest(packet, offset + in_memory - held, to.subspan(in_memory));
}

void PacketSource::override_timecode(const std::string& timecode) {
  if (timecode.empty()) return;
  const Timecode first = Timecode::parse(timecode).value_or(Timecode());
  if (first.frames >= clock.frame_rate.value()) {
    throw Error("the timecode " + timecode + " counts more frames than a second of this film has");
  }
  if (!first.exists_at(static_cast<int>(std::ceil(clock.frame_rate.value())))) {
    throw Error("the timecode " + timecode + " is one that drop-frame counting leaves out");
  }
  clock.start_timecode = timecode;
  clock.timecode_rate = 0;
  is_timecode_overridden_ = true;
}

FrameMarks PacketSource::marks_of(const Packet& packet) const {
  FrameMarks marks = packet.marks;
  if (is_timecode_overridden_) {
    marks.timecode = 0;
  } else if (reads_dpx_timecodes_) {
    DpxHeader header;
    const std::span bytes = std::span(header.bytes).first(min(header.bytes.size(), packet.bytes));
    read_bytes(packet, 0, std::as_writable_bytes(bytes));
    if (const std::optional<Timecode> own = header.timecode()) marks.timecode = own->mark();
  }
  return marks;
}

AVRational PacketSource::aspect_over(AVRational own) const {
  const bool has_changed = frames_state_aspect && own.num > 0 && !are_alike_aspects(aspect, own);
  return has_changed ? AVRational{0, 1} : aspect;
}

AVRational PacketSource::aspect_of(const Packet& packet) const {
  if (!frames_state_aspect) return aspect;
  const AVRational own = dv_aspect(ByteSpan(packet.data->data, packet.data->size));
  return aspect_over(own).num > 0 ? aspect : own;
}

std::unique_ptr<PacketSource> open_packet_source(const ReelName& name, Purpose purpose) {
  if (name.files.size() == 1) return std::make_unique<Container>(name.files.front(), purpose);
  return std::make_unique<NumberedFrames>(name, purpose);
}

bool is_intra(const AVCodecParameters& parameters) {
  const AVCodecDescriptor* descriptor = avcodec_descriptor_get(parameters.codec_id);
  return parameters.codec_id == AV_CODEC_ID_FFV1 || parameters.codec_id == AV_CODEC_ID_PNG ||
         (descriptor != nullptr && (descriptor->props & AV_CODEC_PROP_INTRA_ONLY) != 0);
}

}  // namespace headrace::video
