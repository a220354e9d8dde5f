// What splitting needs where it cannot copy: a reel's frames by row, and an encoder to suit them.
#pragma once

#include <deque>

#include "video/decode/decoder.hpp"
#include "video/demux/rereader.hpp"
#include "video/encode/encoder.hpp"

namespace headrace::video {

class FramesByRow {
 public:
  FramesByRow(Rereader& reader, const FrameStamps& stamps, int threads);

  /// Rows must not go back. One that does not come out this time gets the frame before it.
  AVFrame& at(const Context& context, std::size_t row);

 private:
  Rereader& reader_;
  std::vector<std::pair<std::int64_t, std::size_t>> rows_;  ///< With their packets, and sorted.
  Decoder decoder_;
  std::optional<std::int64_t> first_packet_;
  std::deque<std::pair<std::size_t, FrameHandle>> ready_;
  FrameHandle latest_;
  bool ended_ = false;
};

/// Whether the codec never loses anything, so that its copies should not either.
bool is_lossless(const AVCodecParameters& parameters);

/// FFV1 for a lossless reel, and else H.264, in the layout of `frame` or the nearest that holds it.
Encoder encoder_for(const PacketSource& reel, const AVFrame& frame, AVRational tick, int crf);

}  // namespace headrace::video
