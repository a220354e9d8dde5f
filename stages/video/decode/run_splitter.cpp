#include "video/decode/run_splitter.hpp"

#include <algorithm>

namespace headrace::video {
namespace {

/// A run is also long enough at this size, so that intra-only masters are cut into small pieces.
constexpr std::size_t enough_run_bytes = 16U << 20U;
/// Runs are this many times as long where a decoder must be rebuilt to enter them.
constexpr std::size_t rebuild_factor = 8;

}  // namespace

RunLength usual_run_length(const AVCodecParameters& parameters) {
  if (!is_intra(parameters)) return {};
  // A frame of JPEG 2000 takes a core long, and cannot be shared among threads.
  const std::size_t most = parameters.codec_id == AV_CODEC_ID_JPEG2000 ? 4 : RunLength().packets;
  // Plain pictures have tiny packets, and a run's frames should still fit on any GPU.
  constexpr std::size_t most_pixels = 48'000'000;
  return {clamp<std::size_t>(most_pixels / max(parameters.width * parameters.height, 1), 1, most)};
}

/// Returns a packet's share of `most_run_bytes`. Even a tiny packet weighs something, so that a
/// file with no key frames is not read far ahead.
std::size_t RunSplitter::weight_of(const Packet& packet) const {
  const std::size_t most_packets = max<std::size_t>(1000, (rebuild_factor + 2) * length_.packets);
  return max<std::size_t>(packet.bytes, max<std::size_t>(most_run_bytes / most_packets, 1));
}

bool RunSplitter::ends_before(const Extent& run, std::size_t index) {
  const Packet* next = lookahead_.peek(index);
  if (next == nullptr) return true;
  if (run.packets == 0 || !lookahead_.can_enter(index)) return false;
  const bool boundaries_would_cross = run.start == Entry::open && run.packets < overlap_packets;
  if (boundaries_would_cross) return false;
  if (length_.rebuilds_at_open_gops && next->entry == Entry::open) {
    return run.packets >= rebuild_factor * length_.packets || run.bytes >= most_run_bytes / 2;
  }
  return run.packets >= length_.packets || run.bytes >= enough_run_bytes;
}

std::uint64_t RunSplitter::expected_runs() {
  Extent first;
  for (std::size_t weight = 0; !ends_before(first, first.packets);) {
    if (weight >= most_run_bytes) return 1;
    weight += weight_of(*lookahead_.peek(first.packets));
    first.add(*lookahead_.peek(first.packets));
  }
  return max<std::uint64_t>(source_.expected_packets() / max<std::size_t>(first.packets, 1), 1);
}

void RunSplitter::repeat_first_packets() {
  if (source_.parameters->codec_id != AV_CODEC_ID_H264) return;
  for (std::size_t i = 0; i < overlap_packets && lookahead_.peek(i) != nullptr; ++i) {
    AVPacket& data = *first_packets_.emplace_back(lookahead_.peek(i)->copy()).data;
    data.pts = data.dts = no_stamp;
  }
}

std::shared_ptr<PacketRun> RunSplitter::begin_run() {
  auto run = std::make_shared<PacketRun>();
  run->starts_file = std::exchange(starts_file_, false);
  return run;
}

void RunSplitter::fill(PacketRun& run) {
  for (Extent extent; !ends_before(extent, 0);) {
    Packet packet = lookahead_.take();
    extent.add(packet);
    run.known_length = extent.packets;
    const std::size_t weight = weight_of(packet);
    run.packets.push(std::move(packet), weight, &feed_);
  }
  add_overlap(run);
  run.is_cut_off = !has_more() && lookahead_.is_cut_off();
  run.packets.close();
}

void RunSplitter::add_overlap(PacketRun& run) {
  const auto add = [&](const Packet& packet) {
    Packet copy = packet.copy();
    copy.is_overlap = true;
    run.packets.push(std::move(copy), 0, &feed_);
  };
  const Packet* next = lookahead_.peek(0);
  const bool is_clean = next == nullptr || next->entry == Entry::clean;
  if (is_clean && source_.parameters->video_delay == 0) return;
  if (next == nullptr && lookahead_.is_unbroken() && !lookahead_.is_cut_off()) {
    std::ranges::for_each(first_packets_, add);
  }
  for (std::size_t i = 0; i < overlap_packets && next != nullptr; next = lookahead_.peek(++i)) {
    add(*next);
  }
}

std::optional<WholeRun> RunSplitter::take_whole_run(std::size_t most_packets) {
  Extent extent;
  for (std::size_t held = 0; !ends_before(extent, extent.packets);) {
    if (extent.packets == most_packets || held > most_run_bytes) return std::nullopt;
    held += lookahead_.peek(extent.packets)->data->size;
    extent.add(*lookahead_.peek(extent.packets));
  }
  WholeRun run{std::exchange(starts_file_, false), {}};
  while (run.packets.size() < extent.packets) run.packets.push_back(lookahead_.take());
  run.is_cut_off = !has_more() && lookahead_.is_cut_off();
  return run;
}

}  // namespace headrace::video
