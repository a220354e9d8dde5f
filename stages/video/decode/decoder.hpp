#pragma once

#include <functional>
#include <headrace/context.hpp>
#include <optional>

#include "video/libav/libav.hpp"
#include "video/libav/libav_log.hpp"

namespace headrace::video {

/// Whether an intra-only decoder's answer to damage depends on the frames before it. FFV1 and
/// ProRes fill a lost slice from an earlier picture, and JPEG 2000 keeps a damaged header's pixel
/// format.
bool carries_damage_over(const AVCodecParameters& parameters);

inline constexpr int most_decoder_threads = 16;

struct DecoderSettings {
  int threads = 1;
  int x264_build = -1;
  /// Decode on NVDEC, into this feed's CUDA stream, wherever the driver agrees.
  const Feed* gpu = nullptr;
};

/// One libav decoder.
class Decoder {
 public:
  /// The frame is valid during the call. `tag` is the count of packets sent before its own.
  using Take = std::function<void(const AVFrame& frame, std::int64_t tag)>;

  Decoder(const AVCodecParameters& parameters, const DecoderSettings& settings);

  void decode(AVPacket& packet, const Take& take);
  /// Uses up a tag.
  void pass_over() { ++packets_sent_; }
  /// Takes the frames that are still held back, and resets.
  void drain(const Take& take);
  /// Forgets all pictures. An H.264 decoder on NVDEC is rebuilt, which takes as long as decoding
  /// hundreds of frames.
  void reset();
  /// Makes a software decoder as good as new, which `reset` does not. Tags count on.
  void reopen(const AVCodecParameters& parameters);

  /// Of the feed that it was made for. See `Feed::stream_owner`.
  const std::shared_ptr<void>& stream_owner() const { return stream_owner_; }
  /// Whether packets have gone in since it was new or reset.
  bool has_state() const { return packets_sent_ > packets_at_reset_; }

  AVCodecContext& context() { return *codec_; }
  std::int64_t packets_sent() const { return packets_sent_; }
  bool on_nvdec() const { return codec_->pix_fmt == AV_PIX_FMT_CUDA; }
  /// How the frames would be laid out in software.
  AVPixelFormat software_format() const { return codec_->sw_pix_fmt; }
  struct Damage {
    std::string text;
    std::int64_t tag;
    bool only_logged;
  };
  /// What went wrong since the last call.
  std::vector<Damage> take_damage();

 private:
  void open(const AVCodecParameters& parameters, const DecoderSettings& settings);
  void send(const AVPacket* packet, const Take& take);
  void note(int code);

  std::shared_ptr<void> stream_owner_;
  int threads_;
  /// How libav runs FFV1's slices on many threads, or null.
  decltype(AVCodecContext::execute) threaded_execute_ = nullptr;
  LibavLog log_;
  CodecHandle codec_;
  FrameHandle frame_;
  std::int64_t packets_sent_ = 0;
  std::int64_t packets_at_reset_ = 0;
  std::optional<std::string> damage_;
};

}  // namespace headrace::video
