// Notices where H.264 or HEVC streams were spliced together at an open GOP.
#pragma once

#include <limits>

#include "video/libav/libav.hpp"

namespace headrace::video {

/// It goes by the picture order counts. A decoder that reads across such a splice drops or reorders
/// frames, and a new one does not.
class SpliceDetector {
 public:
  explicit SpliceDetector(const AVCodecParameters& parameters) {
    if (parameters.codec_id != AV_CODEC_ID_H264 && parameters.codec_id != AV_CODEC_ID_HEVC) return;
    codec_.reset(allocated(avcodec_alloc_context3(nullptr)));
    check(avcodec_parameters_to_context(codec_.get(), &parameters), "set up the parser");
    parser_.reset(allocated(av_parser_init(parameters.codec_id)));
    parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  }

  /// Whether the packet is a key frame whose order count is not above that of every earlier frame.
  /// Pictures from before a splice stay in a decoder until the count has caught up. Call it for
  /// every packet in turn.
  bool is_splice(const AVPacket& packet, bool restarts_count) {
    if (!parser_) return false;
    std::uint8_t* data = nullptr;
    int size = 0;
    av_parser_parse2(parser_.get(), codec_.get(), &data, &size, packet.data, packet.size,
                     packet.pts, packet.dts, -1);
    const int count = parser_->output_picture_number;
    const bool behind =
        !restarts_count && (packet.flags & AV_PKT_FLAG_KEY) != 0 && count <= latest_;
    latest_ = restarts_count ? count : max(latest_, count);
    return behind;
  }

 private:
  struct CloseParser {
    void operator()(AVCodecParserContext* parser) const { av_parser_close(parser); }
  };

  CodecHandle codec_;
  std::unique_ptr<AVCodecParserContext, CloseParser> parser_;
  int latest_ = std::numeric_limits<int>::min();
};

}  // namespace headrace::video
