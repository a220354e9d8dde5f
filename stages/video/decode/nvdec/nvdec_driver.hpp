// What Headrace asks NVDEC's driver itself, because libav does not.
#pragma once

#include "video/libav/libav.hpp"

namespace headrace::video {

bool has_nvdec_driver();

/// The number of video engines in this thread's GPU, or 1 if the driver does not say.
std::size_t nvdec_engines();

/// Whether `nvdec_concealed` can tell for this codec.
bool nvdec_reports_damage(AVCodecID codec);

/// Whether NVDEC met broken data in a frame that it has decoded. False where it cannot be asked.
bool nvdec_concealed(const AVFrame& frame);

}  // namespace headrace::video
