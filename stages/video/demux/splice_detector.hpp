// Notices where H.264 or HEVC streams were spliced together at an open GOP.
#pragma once

#include <limits>
#include <optional>

#include "video/libav/packet_parser.hpp"

namespace headrace::video {

/// It goes by the picture order counts. A decoder that reads across such a splice drops or reorders
/// frames, and a new one does not.
class SpliceDetector {
 public:
  explicit SpliceDetector(const AVCodecParameters& parameters) {
    if (parameters.codec_id != AV_CODEC_ID_H264 && parameters.codec_id != AV_CODEC_ID_HEVC) return;
    parser_.emplace(parameters);
  }

  /// Whether the packet is a key frame whose order count is not above that of every earlier frame.
  /// Pictures from before a splice stay in a decoder until the count has caught up. Call it for
  /// every packet in turn.
  bool is_splice(const AVPacket& packet, bool restarts_count) {
    if (!parser_) return false;
    const int count = parser_->parse(packet).output_picture_number;
    const bool behind =
        !restarts_count && (packet.flags & AV_PKT_FLAG_KEY) != 0 && count <= latest_;
    latest_ = restarts_count ? count : max(latest_, count);
    return behind;
  }

 private:
  std::optional<PacketParser> parser_;
  int latest_ = std::numeric_limits<int>::min();
};

}  // namespace headrace::video
