// Declares the back end that decodes with libavcodec on the CPU.
#pragma once

#include <headrace/video/decoder_backend.hpp>

namespace headrace::video {

/// It takes every film that no other back end does.
class HEADRACE_API SoftwareBackend : public DecoderBackend {
 public:
  int rank() const override { return -1; }
  bool is_quicker_on(Device /*device*/) const override { return true; }
  std::optional<DecoderCost> estimate(const VideoStream& stream, int threads) const override;
  std::unique_ptr<DecoderSession> open(Feed& feed, const VideoStream& stream) const override;
};

/// Lists the common codecs that this FFmpeg can decode, for `headrace doctor`.
HEADRACE_API std::string software_decoders();

}  // namespace headrace::video
