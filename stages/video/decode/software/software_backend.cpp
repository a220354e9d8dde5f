#include "video/decode/software/software_backend.hpp"

#include <fmt/format.h>

#include "video/decode/libav_session.hpp"

namespace headrace::video {
namespace {

class SoftwareSession final : public LibavSession {
 public:
  SoftwareSession(Feed& feed, const VideoStream& stream)
      : feed_(feed), parameters_(*stream.parameters) {
    run_length = usual_run_length(parameters_);
  }

  void plan(const PacketSource& source, Lookahead& lookahead, RunSplitter& splitter) override {
    settings_.x264_build = lookahead.x264_build();
    limits.decoder_bytes = source.decoder_bytes();
    const std::size_t most =
        min<std::size_t>(feed_.threads(), source.decoders_within(feed_.most_host_bytes()));
    limits.decoders = most;
    // Several decoders are quicker than threads within one, so threads only make up for a lack of
    // runs. Where each decoder has only a few long runs, a second thread uses the cores that finish
    // first.
    const std::uint64_t runs = splitter.expected_runs();
    const int wanted =
        max(static_cast<int>(2 * most / runs), runs < 16 * most && !is_intra(parameters_) ? 2 : 1);
    settings_.threads = clamp(wanted, 1, min(static_cast<int>(most), most_decoder_threads));
    // These codecs' threads share each picture, and a small picture is done before many have woken.
    if (parameters_.codec_id == AV_CODEC_ID_MPEG1VIDEO ||
        parameters_.codec_id == AV_CODEC_ID_MPEG2VIDEO) {
      settings_.threads =
          min(settings_.threads, 1 + parameters_.width * parameters_.height / 500'000);
    }
  }

  Worker acquire() const override {
    return {feed_.fork(), std::make_unique<Decoder>(parameters_, settings_)};
  }

 private:
  Feed& feed_;
  const AVCodecParameters& parameters_;
  DecoderSettings settings_{.finds_holes = true};
};

/// Returns the time that one core takes to decode a frame, as measured on film with grain.
double core_seconds(const VideoStream& stream) {
  const auto bytes = static_cast<double>(stream.packet_bytes);
  switch (stream.parameters->codec_id) {
    case AV_CODEC_ID_FFV1: return 30e-9 * stream.pixels() + 100e-9 * bytes;
    case AV_CODEC_ID_PRORES: return 6e-9 * stream.pixels() + 25e-9 * bytes;
    case AV_CODEC_ID_JPEG2000: return 50e-9 * stream.pixels() + 400e-9 * bytes;
    case AV_CODEC_ID_DPX: return 3e-9 * bytes;
    case AV_CODEC_ID_V210:
    case AV_CODEC_ID_RAWVIDEO: return 1.5e-9 * bytes;
    default: return 0.9e-3 + 7.3e-9 * stream.pixels();
  }
}

}  // namespace

std::optional<DecoderCost> SoftwareBackend::estimate(const VideoStream& stream, int threads) const {
  return DecoderCost{core_seconds(stream) / threads};
}

std::unique_ptr<DecoderSession> SoftwareBackend::open(Feed& feed, const VideoStream& stream) const {
  return std::make_unique<SoftwareSession>(feed, stream);
}

std::string software_decoders() {
  constexpr std::array usual_codecs = {
      AV_CODEC_ID_H264,   AV_CODEC_ID_HEVC,       AV_CODEC_ID_VP8,        AV_CODEC_ID_VP9,
      AV_CODEC_ID_AV1,    AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_FFV1,
      AV_CODEC_ID_PRORES, AV_CODEC_ID_DVVIDEO,    AV_CODEC_ID_JPEG2000,   AV_CODEC_ID_DPX};
  std::string names;
  for (const AVCodecID codec : usual_codecs) {
    if (avcodec_find_decoder(codec) != nullptr) {
      names += fmt::format("{}, ", avcodec_get_name(codec));
    }
  }
  return fmt::format("{}and the others of FFmpeg {}", names, av_version_info());
}

}  // namespace headrace::video
