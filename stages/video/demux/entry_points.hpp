#pragma once

#include <cstdint>
#include <span>

#include "video/demux/packet_source.hpp"
#include "video/demux/splices.hpp"

namespace headrace::video {

/// Judges each packet of a stream, in order. A container's key-frame flag is not enough: it is also
/// set for gradual refresh, and says nothing of headers that were sent once and never again.
class HEADRACE_API EntryPoints {
 public:
  explicit EntryPoints(const AVCodecParameters& parameters);

  Entry judge(const AVPacket& packet);

  /// From the stream's first packet, or -1. H.264 decoders make up for old versions' faults.
  int x264_build() const { return x264_build_; }

  bool have_headers_changed() const { return headers_changed_; }

 private:
  using Bytes = std::span<const std::uint8_t>;
  struct Findings {
    Entry entry = Entry::none;
    bool has_headers = false;
  };

  Findings inspect(const AVPacket& packet);
  void inspect_h264_unit(Bytes unit, Findings& found);
  void inspect_hevc_unit(Bytes unit, Findings& found);
  void note_header(Bytes unit);

  AVCodecID codec_;
  Bytes extradata_;
  std::size_t length_size_ = 0;  ///< Of the number before each NAL unit; 0 for start codes.
  bool keys_stand_alone_;
  Splices splices_;
  bool headers_changed_ = false;  ///< A new decoder, which knows only `extradata_`, is out of date.
  bool first_ = true;
  int x264_build_ = -1;
};

}  // namespace headrace::video
