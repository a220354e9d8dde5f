// Asks NVDEC's driver for facts that libav does not pass on.
#pragma once

#include "video/libav/libav.hpp"

namespace headrace::video {

bool has_nvdec_driver();

/// Returns the number of video engines in this thread's GPU, or 1 if the driver does not say.
std::size_t nvdec_engines();

/// Whether `nvdec_concealed` works for this codec.
bool nvdec_reports_damage(AVCodecID codec);

/// Whether NVDEC met broken data in a frame that it has decoded. Returns false if the driver cannot
/// be asked.
bool nvdec_concealed(const AVFrame& frame);

}  // namespace headrace::video
