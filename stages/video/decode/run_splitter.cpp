// Cuts a file's packets into runs, and deals them to decoders.
#include <algorithm>
#include <atomic>
#include <thread>

#include "video/decode/decode_video.hpp"
#include "video/decode/decoder_scheduler.hpp"
#include "video/decode/run_decoder.hpp"

namespace headrace::video {
namespace {

/// A run is also long enough at this size, so that intra-only masters are dealt in small pieces.
constexpr std::size_t enough_run_bytes = 16U << 20U;
/// H.264 on NVDEC must be rebuilt to enter an open GOP, so such runs are this many times as long.
constexpr std::size_t rebuild_factor = 8;

class RunSplitter {
 public:
  RunSplitter(Feed& feed, const DecodeRequest& request)
      : feed_(feed),
        request_(request),
        reel_(open_packet_source(request.reel)),
        ahead_(feed, *reel_),
        scheduler_(feed, request, *reel_) {
    if (!request.timecode.empty()) {
      if (std::stoi(request.timecode.substr(9)) >= reel_->clock.frame_rate.value()) {
        throw Error("the timecode " + request.timecode +
                    " counts more frames than a second of this film has");
      }
      reel_->clock.start_timecode = request.timecode;
    }
    if (reel_->rate_is_guessed) {
      feed.warn("assumed_rate",
                "the frames do not give their rate, so it was taken as 24; --set frame_rate= gives "
                "another",
                1);
    }
  }

  void deal_all() {
    try {
      if (request_.start.amount > 0 || request_.end.amount < HUGE_VAL) {
        ahead_.narrow(inspect_opening(request_.reel), request_.start, request_.end);
      }
      scheduler_.plan(ahead_, [this] { return expected_runs(); });
      keep_opening();
      for (bool first = reel_->clock.skipped_frames == 0; ahead_.peek(0) != nullptr;
           first = false) {
        deal_run(first);
      }
    } catch (...) {
      feed_.fail(std::current_exception());
    }
    is_plain_ = ahead_.is_plain();
    runs_.close();
    workers_.clear();
    feed_.check_cancelled();
    if (frames_ == 0) throw Error("no frame of the video could be decoded");
  }

 private:
  struct Extent {
    Entry start = Entry::none;
    std::size_t packets = 0;
    std::size_t bytes = 0;

    void add(const Packet& packet) {
      if (packets++ == 0) start = packet.entry;
      bytes += packet.bytes;
    }
  };

  /// A packet's share of `most_run_bytes`. Even a tiny one weighs something, so that a file with no
  /// key frames is not read far ahead.
  std::size_t weight_of(const Packet& packet) const {
    const std::size_t most_packets =
        max<std::size_t>(1000, (rebuild_factor + 2) * scheduler_.run());
    return max<std::size_t>(packet.bytes, max<std::size_t>(most_run_bytes / most_packets, 1));
  }

  bool ends_before(const Extent& run, std::size_t index) {
    const Packet* next = ahead_.peek(index);
    if (next == nullptr) return true;
    if (run.packets == 0 || !ahead_.can_enter(index)) return false;
    const bool seams_would_cross = run.start == Entry::open && run.packets < overlap_packets;
    if (seams_would_cross) return false;
    if (scheduler_.on_nvdec() && next->entry == Entry::open &&
        reel_->parameters->codec_id == AV_CODEC_ID_H264) {
      return run.packets >= rebuild_factor * scheduler_.run() || run.bytes >= most_run_bytes / 2;
    }
    return run.packets >= scheduler_.run() || run.bytes >= enough_run_bytes;
  }

  /// By the first run. One that is too long to queue leaves the other decoders waiting.
  std::uint64_t expected_runs() {
    Extent first;
    for (std::size_t weight = 0; !ends_before(first, first.packets);) {
      if (weight >= most_run_bytes) return 1;
      weight += weight_of(*ahead_.peek(first.packets));
      first.add(*ahead_.peek(first.packets));
    }
    return max<std::uint64_t>(reel_->expected_packets() / max<std::size_t>(first.packets, 1), 1);
  }

  void keep_opening() {
    if (!scheduler_.reuses_decoders() || reel_->parameters->codec_id != AV_CODEC_ID_H264) return;
    for (std::size_t i = 0; i < overlap_packets && ahead_.peek(i) != nullptr; ++i) {
      AVPacket& data = *opening_.emplace_back(ahead_.peek(i)->copy()).data;
      data.pts = data.dts = no_stamp;
    }
  }

  void deal_run(bool is_first) {
    const auto run = std::make_shared<PacketRun>(feed_.open_run(), is_first);
    if (++unfinished_ > workers_.size() && scheduler_.reserve())
      workers_.emplace_back([this] { work(); });
    runs_.push(feed_, run, 1);
    for (Extent extent; !ends_before(extent, 0);) {
      Packet packet = ahead_.take();
      extent.add(packet);
      const std::size_t weight = weight_of(packet);
      run->packets.push(feed_, std::move(packet), weight);
    }
    add_overlap(*run);
    run->is_cut_off = ahead_.peek(0) == nullptr && ahead_.is_cut_off();
    run->packets.close();
  }

  /// The last run is followed by the film's opening, where draining would cost the decoder.
  void add_overlap(PacketRun& run) {
    const auto add = [&](const Packet& packet) {
      Packet copy = packet.copy();
      copy.is_overlap = true;
      run.packets.push(feed_, std::move(copy), 0);
    };
    const Packet* next = ahead_.peek(0);
    const bool is_clean = next == nullptr || next->entry == Entry::clean;
    if (is_clean && reel_->parameters->video_delay == 0) return;
    if (next == nullptr && ahead_.is_plain() && !ahead_.is_cut_off()) {
      std::ranges::for_each(opening_, add);
    }
    for (std::size_t i = 0; i < overlap_packets && next != nullptr; next = ahead_.peek(++i)) {
      add(*next);
    }
  }

  void work() {
    try {
      auto [feed, decoder] = scheduler_.acquire();
      RunDecoder run_decoder(*feed, request_, *reel_, *decoder);
      while (const auto run = runs_.pop(*feed)) {
        frames_ += run_decoder.decode(**run);
        --unfinished_;
        if (scheduler_.redoes_damage() && run_decoder.has_met_damage()) throw StartOver();
      }
      if (is_plain_ && !run_decoder.has_met_damage()) scheduler_.retire(std::move(decoder));
    } catch (...) {
      feed_.fail(std::current_exception());
    }
  }

  Feed& feed_;
  const DecodeRequest& request_;
  std::unique_ptr<PacketSource> reel_;
  Lookahead ahead_;
  DecoderScheduler scheduler_;
  std::vector<Packet> opening_;  ///< The first packets of H.264, without their stamps.
  bool is_plain_ = false;        ///< Set before the runs are closed.

  Channel<std::shared_ptr<PacketRun>> runs_{2};
  std::atomic<std::size_t> unfinished_ = 0;
  std::atomic<std::uint64_t> frames_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace

void decode_video(Feed& feed, const DecodeRequest& request) {
  RunSplitter(feed, request).deal_all();
}

}  // namespace headrace::video
