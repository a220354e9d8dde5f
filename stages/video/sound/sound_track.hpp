#pragma once

#include "video/demux/media_file.hpp"

extern "C" {
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
}

namespace headrace::video {

/// One sound track as an unbroken run of samples from the film's first frame on, with silence
/// wherever it has none. It has a demuxer of its own, so that however a file is interleaved,
/// nothing piles up.
class SoundTrack {
 public:
  /// `origin` is the first frame's timestamp in seconds, and `longest_gap` is as in `Clock`. With
  /// `as_aac`, the samples suit that encoder, and otherwise a PCM one that loses nothing.
  SoundTrack(const std::filesystem::path& file, int index, double origin, double longest_gap,
             bool as_aac);

  const AVStream& stream() const { return stream_; }
  const char* encoder_name() const { return encoder_name_; }
  AVSampleFormat format() const { return format_; }
  const AVChannelLayout& layout() const { return layout_; }
  int rate() const { return rate_; }

  /// Of the next sample.
  std::int64_t position() const { return position_; }
  FrameHandle take(int samples);

 private:
  struct Free {
    void operator()(AVAudioFifo* queue) const { av_audio_fifo_free(queue); }
  };

  FrameHandle new_samples(int count) const;
  /// Queues some more samples, or silence.
  void refill(int wanted);
  bool decode_frame();
  FrameHandle convert(const AVFrame& frame);

  MediaFile file_;
  AVStream& stream_;
  double origin_;
  double longest_gap_;
  const char* encoder_name_ = "aac";
  AVSampleFormat format_ = AV_SAMPLE_FMT_FLTP;
  AVChannelLayout layout_{};
  int rate_;
  CodecHandle decoder_;
  std::unique_ptr<SwrContext, Releases<swr_free>> converter_;
  std::array<int, 3> converted_kind_{};
  std::unique_ptr<AVAudioFifo, Free> queue_;
  std::int64_t position_ = 0;
  FrameHandle next_;  ///< Decoded and converted, with its position as `pts`.
  bool has_begun_ = false;
  bool ended_ = false;
};

}  // namespace headrace::video
