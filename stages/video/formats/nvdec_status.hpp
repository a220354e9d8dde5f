#pragma once

#include "video/formats/libav.hpp"

namespace headrace::video {

/// Whether NVDEC met broken data in a frame that it has decoded. False where it cannot be asked.
bool nvdec_concealed(const AVFrame& frame);

}  // namespace headrace::video
