// Cuts a file's packets into runs, and deals them to decoders.
#include "video/formats/decode_video.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "video/formats/decoder_pool.hpp"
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
        pool_(feed.shared<DecoderPool>()),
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
    is_plain_ = ahead_.is_plain();
    runs_.close();
    pool_.at_work(nvdec_) -= std::exchange(workers_, {}).size();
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
      constexpr std::size_t bytes_a_pixel = 100;  // Some thirty surfaces, at ten bits.
      decoder_bytes_ = bytes_a_pixel * parameters.width * parameters.height;
      free_device_bytes_ = feed_.free_device_bytes();
      dealing_.decoders =
          clamp<std::size_t>(free_device_bytes_ / 2 / decoder_bytes_, 1, dealing_.decoders);
    } else {
      dealing_.decoders = min(dealing_.decoders, reel_->decoders_within(feed_.most_host_bytes()));
      // Decoders side by side beat threads within one, so those only make up for a lack of runs.
      const auto wanted = static_cast<int>(2 * dealing_.decoders / expected_runs());
      settings_.threads =
          clamp(wanted, 1, min(static_cast<int>(dealing_.decoders), most_frame_threads));
      decoder_bytes_ = reel_->decoder_bytes();
    }
    if (request_.decoders > 0) dealing_.decoders = request_.decoders;
    settings_.x264_build = ahead_.x264_build();
    if (nvdec_ && ahead_.peek(0) != nullptr) plan_reuse();
  }

  /// A decoder from another film has state, which only an entry point is sure to wipe.
  void plan_reuse() {
    const bool is_h264 = reel_->parameters->codec_id == AV_CODEC_ID_H264;
    const Entry first = ahead_.peek(0)->entry;
    if (first != Entry::clean && (is_h264 || first != Entry::open)) return;
    key_ = DecoderPool::key_of(*reel_->parameters, settings_.x264_build);
    for (std::size_t i = 0; is_h264 && i < overlap_packets && ahead_.peek(i) != nullptr; ++i) {
      AVPacket& data = *opening_.emplace_back(ahead_.peek(i)->copy()).data;
      data.pts = data.dts = no_stamp;
    }
  }

  /// Each input has one decoder, and more while those of all inputs are too few to fill the device.
  bool can_add_decoder() {
    const bool is_first = workers_.empty();
    if (!is_first && pool_.at_work(nvdec_) >= dealing_.decoders) return false;
    if (feed_.claim_memory((workers_.size() + 1) * decoder_bytes_,
                           nvdec_ ? Device::cuda : Device::cpu)) {
      return true;
    }
    if (is_first) throw OutOfMemory("other inputs have the memory that its decoder needs");
    return false;
  }

  void deal_run(bool is_first) {
    const auto run = std::make_shared<PacketRun>(feed_.open_run(), is_first);
    if (++unfinished_ > workers_.size() && can_add_decoder()) {
      workers_.emplace_back([this] { work(); });
      ++pool_.at_work(nvdec_);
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
      std::unique_ptr<Decoder> decoder = pool_.take(key_);
      const std::unique_ptr<Feed> feed = feed_.fork_on(decoder ? decoder->lane() : nullptr);
      DecoderSettings settings = settings_;
      if (nvdec_) settings.gpu = feed.get();
      if (!decoder) decoder = std::make_unique<Decoder>(*reel_->parameters, settings);
      RunDecoder run_decoder(*feed, request_, *reel_, *decoder);
      while (const auto run = runs_.pop(*feed)) {
        frames_ += run_decoder.decode(**run);
        --unfinished_;
      }
      if (!key_.empty() && is_plain_ && run_decoder.is_sound()) {
        pool_.keep(key_, std::move(decoder), decoder_bytes_, free_device_bytes_ / 4);
      }
    } catch (...) {
      feed_.fail(std::current_exception());
    }
  }

  Feed& feed_;
  const DecodeRequest& request_;
  DecoderPool& pool_;
  std::unique_ptr<Reel> reel_;
  Lookahead ahead_;
  bool nvdec_;
  Dealing dealing_;
  DecoderSettings settings_;
  std::size_t decoder_bytes_ = 0;
  std::size_t free_device_bytes_ = 0;
  std::string key_;              ///< Empty unless decoders may come from the pool, and go to it.
  std::vector<Packet> opening_;  ///< The first packets of H.264, without their stamps.
  bool is_plain_ = false;        ///< Set before the runs are closed.

  Channel<std::shared_ptr<PacketRun>> runs_{2};
  std::atomic<std::size_t> unfinished_ = 0;
  std::atomic<std::uint64_t> frames_ = 0;
  std::vector<std::jthread> workers_;
};

}  // namespace

void decode_video(Feed& feed, const DecodeRequest& request) { Dealer(feed, request).deal_all(); }

}  // namespace headrace::video
