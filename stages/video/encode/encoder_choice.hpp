// Chooses and configures the video encoder for shots that cannot be copied.
#pragma once

#include "video/demux/packet_source.hpp"
#include "video/encode/encoder.hpp"

namespace headrace::video {

/// Returns whether the codec is always lossless, in which case re-encoding must be lossless too.
bool is_lossless(const AVCodecParameters& parameters);

/// Opens an FFV1 encoder for a lossless reel, and an H.264 encoder for any other. It uses the pixel
/// format of `frame`, or the nearest one that the encoder takes.
Encoder encoder_for(const PacketSource& reel, const AVFrame& frame, AVRational tick, int crf);

}  // namespace headrace::video
