// Declares the back end that has libavcodec decode on the GPU's video engines.
#pragma once

#include <headrace/video/decoder_backend.hpp>

#include "video/decode/nvdec/surface.hpp"

namespace headrace::video {

class HEADRACE_API NvdecBackend : public DecoderBackend {
 public:
  /// `copy_surface` is null in the library for the CPU, which then opens no session.
  explicit NvdecBackend(CopySurface copy_surface) : copy_surface_(copy_surface) {}

  std::optional<DecoderCost> estimate(const VideoStream& stream, int threads) const override;
  std::unique_ptr<DecoderSession> open(Feed& feed, const VideoStream& stream) const override;

 private:
  CopySurface copy_surface_;
};

/// Returns FFmpeg's names for the codecs that the back end is registered for.
HEADRACE_API std::vector<std::string> nvdec_codec_names();

/// Lists the codecs that NVDEC can decode on this machine, for `headrace doctor`.
HEADRACE_API std::string nvdec_decoders();

}  // namespace headrace::video
