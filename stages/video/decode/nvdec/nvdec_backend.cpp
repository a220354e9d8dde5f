#include "video/decode/nvdec/nvdec_backend.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "video/decode/libav_session.hpp"
#include "video/decode/nvdec/decoder_pool.hpp"
#include "video/decode/nvdec/nvdec_driver.hpp"
#include "video/decode/nvdec/supported_streams.hpp"

namespace headrace::video {
namespace {

/// Small pictures keep an engine busy with two decoders, and go so fast that long runs, which waste
/// less on overlap, still end together. Large ones need three, since decoders queue behind each
/// other's slow frames while other engines stand idle.
constexpr double large_picture = 1e6;

/// A longer film would lose too much by starting over, so it gets new decoders instead.
constexpr std::uint64_t most_packets_to_redo = 20'000;

/// Asking the driver takes 10 ms, so all of a GPU's inputs share the answer.
struct Engines {
  std::size_t count = nvdec_engines();
};

class NvdecSession final : public LibavSession {
 public:
  NvdecSession(Feed& feed, const VideoStream& stream, CopySurface its_copy)
      : feed_(feed),
        parameters_(*stream.parameters),
        pool_(feed.shared<DecoderPool>()),
        free_device_bytes_(feed.free_device_bytes()) {
    const bool is_small = stream.pixels() < large_picture;
    const std::size_t engines = feed.shared<Engines>().count;
    constexpr std::size_t bytes_a_pixel = 100;  // A decoder holds about thirty 10-bit surfaces.
    limits.decoder_bytes = bytes_a_pixel * stream.width * stream.height;
    limits.decoders = clamp<std::size_t>(free_device_bytes_ / 2 / limits.decoder_bytes, 1,
                                         (is_small ? 2 : 3) * engines);
    limits.memory = Device::cuda;
    if (is_small) run_length.packets = 300;
    run_length.rebuilds_at_open_gops = parameters_.codec_id == AV_CODEC_ID_H264;
    copy_surface = its_copy;
    starts_in_turn = true;
    // A short clip has one decoder, which stands idle while the clip opens and is written.
    feed.ask_for_inputs(static_cast<int>(3 * engines));
  }

  void plan(const PacketSource& source, Lookahead& lookahead, RunSplitter& /*splitter*/) override {
    x264_build_ = lookahead.x264_build();
    // A decoder from another film has state, which only an entry point is sure to clear.
    const Entry first = lookahead.peek(0) != nullptr ? lookahead.peek(0)->entry : Entry::none;
    const bool clears_state =
        first == Entry::clean || (first == Entry::open && parameters_.codec_id != AV_CODEC_ID_H264);
    // Its surfaces still hold that film, which would show through any damage that goes unreported.
    reuses_decoders = clears_state && nvdec_reports_damage(parameters_.codec_id);
    if (reuses_decoders) key_ = DecoderPool::key_of(parameters_, x264_build_);
    redoes_damage =
        feed_.attempt() == Attempt::first && source.expected_packets() <= most_packets_to_redo;
  }

  Worker acquire() const override {
    std::unique_ptr<Decoder> decoder = redoes_damage ? pool_.take(key_) : nullptr;
    std::unique_ptr<Feed> feed = feed_.fork_on(decoder ? decoder->stream_owner() : nullptr);
    if (!decoder) {
      decoder = std::make_unique<Decoder>(parameters_, DecoderSettings{1, x264_build_, feed.get()});
    }
    return {std::move(feed), std::move(decoder)};
  }

  void retire(std::unique_ptr<Decoder> decoder) const override {
    if (!reuses_decoders || !decoder->on_nvdec()) return;
    pool_.keep(key_, std::move(decoder), limits.decoder_bytes, free_device_bytes_ / 4);
  }

 private:
  Feed& feed_;
  const AVCodecParameters& parameters_;
  DecoderPool& pool_;
  std::size_t free_device_bytes_;
  int x264_build_ = -1;
  std::string key_;
};

bool is_built_for_nvdec(const AVCodec* decoder) {
  for (int index = 0; const AVCodecHWConfig* config = avcodec_get_hw_config(decoder, index);
       ++index) {
    if (config->device_type == AV_HWDEVICE_TYPE_CUDA) return true;
  }
  return false;
}

}  // namespace

std::optional<DecoderCost> NvdecBackend::estimate(const VideoStream& stream,
                                                  int /*threads*/) const {
  if (!suits_nvdec(*stream.parameters)) return std::nullopt;
  return DecoderCost{25e-6 + 0.11e-9 * stream.pixels(), 0.7};
}

std::unique_ptr<DecoderSession> NvdecBackend::open(Feed& feed, const VideoStream& stream) const {
  if (copy_surface_ == nullptr || feed.attempt() == Attempt::second ||
      !suits_nvdec(*stream.parameters)) {
    return nullptr;
  }
  return std::make_unique<NvdecSession>(feed, stream, copy_surface_);
}

std::vector<std::string> nvdec_codec_names() {
  std::vector<std::string> names;
  names.reserve(nvdec_codecs.size());
  for (const NvdecCodec& codec : nvdec_codecs) names.emplace_back(avcodec_get_name(codec.id));
  return names;
}

std::string nvdec_decoders() {
  if (!has_nvdec_driver()) {
    return "none, as the driver's libnvcuvid.so.1 was not found; a container needs "
           "NVIDIA_DRIVER_CAPABILITIES=compute,video";
  }
  std::vector<std::string> names;
  for (const NvdecCodec& codec : nvdec_codecs) {
    const AVCodec* decoder = avcodec_find_decoder(codec.id);
    if (decoder != nullptr && is_built_for_nvdec(decoder)) names.emplace_back(decoder->name);
  }
  return names.empty() ? "none, as this FFmpeg was built without it"
                       : fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace headrace::video
