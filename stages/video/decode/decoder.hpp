#pragma once

#include <functional>
#include <headrace/context.hpp>
#include <optional>

#include "video/decode/software/hole_finder.hpp"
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
  /// Whether a software decoder looks for unwritten parts of pictures. Such a part then holds
  /// the markers of `HoleFinder`, so its frame should not be used.
  bool finds_holes = false;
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

  int x264_build() const { return settings_.x264_build; }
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
  /// Whether a picture was concealed or had a hole since the last call. `take_damage` may tell of
  /// the first only when that picture comes out, and never tells of the second.
  bool take_sign_of_damage();

 private:
  /// What libav's callbacks reach through `AVCodecContext::opaque`.
  struct CallbackState : LibavLog {
    HoleFinder holes;
  };

  static int get_marked_buffer(AVCodecContext* codec, AVFrame* frame, int flags);

  void open(const AVCodecParameters& parameters, const DecoderSettings& settings);
  void send(const AVPacket* packet, const Take& take);
  void note(int code);

  std::shared_ptr<void> stream_owner_;
  DecoderSettings settings_;  ///< What `reopen` uses, and so without the GPU.
  /// How libav runs FFV1's slices on many threads, or null.
  decltype(AVCodecContext::execute) threaded_execute_ = nullptr;
  CallbackState log_;
  CodecHandle codec_;
  FrameHandle frame_;
  std::int64_t packets_sent_ = 0;
  std::int64_t packets_at_reset_ = 0;
  std::optional<std::string> damage_;
  bool has_found_hole_ = false;
};

}  // namespace headrace::video
