#include "video/decode/decoder_scheduler.hpp"

#include "video/decode/nvdec/nvdec_status.hpp"

namespace headrace::video {
namespace {

/// Hopper has seven engines. Small pictures keep them busy with two decoders each, and go so fast
/// that long runs, which waste less on overlap, still end together. Large ones need three, since
/// decoders queue behind each other's slow frames while other engines stand idle.
constexpr std::size_t engines = 7;
constexpr int large_picture = 1'000'000;

constexpr int most_frame_threads = 16;

/// A longer film would lose too much by starting over, so it gets new decoders instead.
constexpr std::uint64_t most_packets_to_redo = 20'000;

}  // namespace

DecoderScheduler::DecoderScheduler(Feed& feed, const DecodeRequest& request,
                                   const PacketSource& reel)
    : feed_(feed),
      reel_(reel),
      pool_(feed.shared<DecoderPool>()),
      on_nvdec_(request.copy_surface != nullptr && feed.attempt() != Attempt::second &&
                suits_nvdec(*reel.parameters)),
      asked_for_(request.decoders),
      most_(feed.threads()) {
  if (on_nvdec_) {
    const bool is_small = reel.parameters->width * reel.parameters->height < large_picture;
    most_ = (is_small ? 2 : 3) * engines;
    if (is_small) run_ = 300;
  }
  if (request.run > 0) run_ = request.run;
}

void DecoderScheduler::plan(Lookahead& ahead, const std::function<std::uint64_t()>& expected_runs) {
  const AVCodecParameters& parameters = *reel_.parameters;
  settings_.x264_build = ahead.x264_build();
  if (on_nvdec_) {
    constexpr std::size_t bytes_a_pixel = 100;  // Some thirty surfaces, at ten bits.
    decoder_bytes_ = bytes_a_pixel * parameters.width * parameters.height;
    free_device_bytes_ = feed_.free_device_bytes();
    most_ = clamp<std::size_t>(free_device_bytes_ / 2 / decoder_bytes_, 1, most_);
    // A decoder from another film has state, which only an entry point is sure to wipe.
    const Entry first = ahead.peek(0) != nullptr ? ahead.peek(0)->entry : Entry::none;
    const bool is_wiped =
        first == Entry::clean || (first == Entry::open && parameters.codec_id != AV_CODEC_ID_H264);
    // Its surfaces still hold that film, which would show through damage that nobody notices.
    if (is_wiped && nvdec_reports_damage(parameters.codec_id)) {
      key_ = DecoderPool::key_of(parameters, settings_.x264_build);
    }
    redoes_damage_ =
        feed_.attempt() == Attempt::first && reel_.expected_packets() <= most_packets_to_redo;
  } else {
    decoder_bytes_ = reel_.decoder_bytes();
    most_ = min(most_, reel_.decoders_within(feed_.most_host_bytes()));
    // Decoders side by side beat threads within one, so those only make up for a lack of runs.
    // Where each has only a few long runs, a second thread takes up the cores that finish first.
    const std::uint64_t runs = expected_runs();
    const int wanted =
        max(static_cast<int>(2 * most_ / runs), runs < 16 * most_ && !is_intra(parameters) ? 2 : 1);
    settings_.threads = clamp(wanted, 1, min(static_cast<int>(most_), most_frame_threads));
    // Their threads share each picture, and a small one is done before many have woken.
    if (parameters.codec_id == AV_CODEC_ID_MPEG1VIDEO ||
        parameters.codec_id == AV_CODEC_ID_MPEG2VIDEO) {
      settings_.threads =
          min(settings_.threads, 1 + parameters.width * parameters.height / 500'000);
    }
  }
  if (asked_for_ > 0) most_ = asked_for_;
}

bool DecoderScheduler::reserve() {
  if (reserved_ > 0 && pool_.at_work(on_nvdec_) >= most_) return false;
  if (!feed_.claim_memory((reserved_ + 1) * decoder_bytes_,
                          on_nvdec_ ? Device::cuda : Device::cpu)) {
    if (reserved_ == 0) throw Crowded("other inputs have the memory that its decoder needs");
    return false;
  }
  ++reserved_;
  ++pool_.at_work(on_nvdec_);
  return true;
}

DecoderScheduler::Worker DecoderScheduler::acquire() const {
  std::unique_ptr<Decoder> decoder = redoes_damage_ ? pool_.take(key_) : nullptr;
  std::unique_ptr<Feed> feed = feed_.fork_on(decoder ? decoder->stream_owner() : nullptr);
  DecoderSettings settings = settings_;
  if (on_nvdec_) settings.gpu = feed.get();
  if (!decoder) decoder = std::make_unique<Decoder>(*reel_.parameters, settings);
  return {std::move(feed), std::move(decoder)};
}

void DecoderScheduler::retire(std::unique_ptr<Decoder> decoder) const {
  if (!reuses_decoders() || !decoder->on_nvdec()) return;
  pool_.keep(key_, std::move(decoder), decoder_bytes_, free_device_bytes_ / 4);
}

}  // namespace headrace::video
