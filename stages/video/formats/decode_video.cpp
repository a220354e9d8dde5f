// Cuts a file's packets into runs, and deals them to decoders.
#include "video/formats/decode_video.hpp"

#include <atomic>
#include <thread>

#include "video/formats/run_decoder.hpp"

namespace headrace::video {
namespace {

struct Dealing {
  std::size_t decoders;
  std::size_t run;  ///< The fewest packets in one.
};

/// Hopper has seven engines. Small pictures keep them busy with two decoders each, and go so fast
/// that long runs, which waste less on overlap, still end together. Large ones need three, since
/// decoders queue behind each other's slow frames while other engines stand idle.
Dealing usual_dealing(const AVCodecParameters& parameters, bool nvdec, int threads) {
  constexpr int large_picture = 1'000'000;
  if (!nvdec) return {static_cast<std::size_t>(threads), 100};
  return parameters.width * parameters.height < large_picture ? Dealing{14, 300} : Dealing{21, 100};
}

/// A run is also long enough at this size, so that intra-only masters are dealt in small pieces.
constexpr std::size_t enough_run_bytes = 16U << 20U;
/// H.264 on NVDEC must be rebuilt to enter an open GOP, so such runs are this many times as long.
constexpr std::size_t rebuild_factor = 8;
constexpr int most_frame_threads = 16;

class Dealer {
 public:
  Dealer(Feed& feed, const DecodeRequest& request)
      : feed_(feed),
        request_(request),
        reel_(open_reel(request.reel)),
        ahead_(feed, *reel_),
        nvdec_(request.copy_surface != nullptr && suits_nvdec(*reel_->parameters)),
        dealing_(usual_dealing(*reel_->parameters, nvdec_, feed.threads())) {
    if (request.run > 0) dealing_.run = request.run;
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
      plan_decoders();
      for (bool first = reel_->clock.skipped_frames == 0; ahead_.peek(0) != nullptr;
           first = false) {
        deal_run(first);
      }
    } catch (...) {
      feed_.fail(std::current_exception());
    }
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
    const std::size_t most_packets = max<std::size_t>(1000, (rebuild_factor + 2) * dealing_.run);
    return max<std::size_t>(packet.bytes, max<std::size_t>(most_run_bytes / most_packets, 1));
  }

  bool ends_before(const Extent& run, std::size_t index) {
    const Packet* next = ahead_.peek(index);
    if (next == nullptr) return true;
    if (run.packets == 0 || !ahead_.can_enter(index)) return false;
    const bool seams_would_cross = run.start == Entry::open && run.packets < overlap_packets;
    if (seams_would_cross) return false;
    if (nvdec_ && next->entry == Entry::open && reel_->parameters->codec_id == AV_CODEC_ID_H264) {
      return run.packets >= rebuild_factor * dealing_.run || run.bytes >= most_run_bytes / 2;
    }
    return run.packets >= dealing_.run || run.bytes >= enough_run_bytes;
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

  void plan_decoders() {
    const AVCodecParameters& parameters = *reel_->parameters;
    if (nvdec_) {
      constexpr std::size_t decoder_bytes_a_pixel = 100;  // Some thirty surfaces, at ten bits.
      const std::size_t each = decoder_bytes_a_pixel * parameters.width * parameters.height;
      dealing_.decoders =
          clamp<std::size_t>(feed_.free_device_bytes() / 2 / each, 1, dealing_.decoders);
    } else {
      dealing_.decoders = min(dealing_.decoders, reel_->decoders_within(feed_.most_host_bytes()));
      // Decoders side by side beat threads within one, so those only make up for a lack of runs.
      const auto wanted = static_cast<int>(2 * dealing_.decoders / expected_runs());
      settings_.threads =
          clamp(wanted, 1, min(static_cast<int>(dealing_.decoders), most_frame_threads));
    }
    if (request_.decoders > 0) dealing_.decoders = request_.decoders;
    settings_.x264_build = ahead_.x264_build();
  }

  void deal_run(bool is_first) {
    const auto run = std::make_shared<PacketRun>(feed_.open_run(), is_first);
    if (++unfinished_ > workers_.size() && workers_.size() < dealing_.decoders) {
      workers_.emplace_back([this] { work(); });
    }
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

  void add_overlap(PacketRun& run) {
    const Packet* next = ahead_.peek(0);
    if (next == nullptr || (next->entry == Entry::clean && reel_->parameters->video_delay == 0)) {
      return;
    }
    for (std::size_t i = 0; i < overlap_packets && next != nullptr; next = ahead_.peek(++i)) {
      Packet copy = next->copy();
      copy.is_overlap = true;
      run.packets.push(feed_, std::move(copy), 0);
    }
  }

  void work() {
    try {
      const std::unique_ptr<Feed> feed = feed_.fork();
      DecoderSettings settings = settings_;
      if (nvdec_) settings.gpu = feed.get();
      RunDecoder decoder(*feed, request_, *reel_, settings);
      while (const auto run = runs_.pop(*feed)) {
        frames_ += decoder.decode(**run);
        --unfinished_;
      }
    } catch (...) {
      feed_.fail(std::current_exception());
    }
  }

  Feed& feed_;
  const DecodeRequest& request_;
  std::unique_ptr<Reel> reel_;
  Lookahead ahead_;
  bool nvdec_;
  Dealing dealing_;
  DecoderSettings settings_;

  Channel<std::shared_ptr<PacketRun>> runs_{2};
  std::atomic<std::size_t> unfinished_ = 0;
  std::atomic<std::uint64_t> frames_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace

void decode_video(Feed& feed, const DecodeRequest& request) { Dealer(feed, request).deal_all(); }

}  // namespace headrace::video
