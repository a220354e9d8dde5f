// Reads the headers of whole packets with libavcodec's parsers, which decode no pixels.
#pragma once

#include "video/libav/libav.hpp"

namespace headrace::video {

class PacketParser {
 public:
  /// The codec must have a parser, as H.264 and HEVC do.
  explicit PacketParser(const AVCodecParameters& parameters)
      : codec_(allocated(avcodec_alloc_context3(nullptr))),
        parser_(allocated(av_parser_init(parameters.codec_id))) {
    check(avcodec_parameters_to_context(codec_.get(), &parameters), "set up the parser");
    parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  }

  /// What it returns describes the packet until the next call.
  const AVCodecParserContext& parse(const AVPacket& packet) {
    std::uint8_t* data = nullptr;
    int size = 0;
    av_parser_parse2(parser_.get(), codec_.get(), &data, &size, packet.data, packet.size,
                     packet.pts, packet.dts, -1);
    return *parser_;
  }

  int profile() const { return codec_->profile; }

 private:
  struct CloseParser {
    void operator()(AVCodecParserContext* parser) const { av_parser_close(parser); }
  };

  CodecHandle codec_;
  std::unique_ptr<AVCodecParserContext, CloseParser> parser_;
};

}  // namespace headrace::video
