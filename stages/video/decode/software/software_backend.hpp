#pragma once

#include <headrace/video/decoder_backend.hpp>

namespace headrace::video {

/// Has libavcodec decode on the CPU's cores. It takes every film that no other back end does.
class HEADRACE_API SoftwareBackend : public DecoderBackend {
 public:
  int rank() const override { return -1; }
  bool is_quicker_on(Device /*device*/) const override { return true; }
  std::optional<DecoderCost> estimate(const VideoStream& stream, int threads) const override;
  std::unique_ptr<DecoderSession> open(Feed& feed, const VideoStream& stream) const override;
};

/// The usual codecs that this FFmpeg can decode, for `headrace doctor`.
HEADRACE_API std::string software_decoders();

}  // namespace headrace::video
