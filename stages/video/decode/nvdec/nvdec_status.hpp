#pragma once

#include "video/libav/libav.hpp"

namespace headrace::video {

/// Whether `nvdec_concealed` can tell for this codec.
bool nvdec_reports_damage(AVCodecID codec);

/// Whether NVDEC met broken data in a frame that it has decoded. False where it cannot be asked.
bool nvdec_concealed(const AVFrame& frame);

}  // namespace headrace::video
