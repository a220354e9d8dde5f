// Finds the packets at which a new decoder can start.
#pragma once

#include <cstdint>
#include <span>

#include "video/demux/packet_source.hpp"
#include "video/demux/splice_detector.hpp"
#include "video/headers/nal_units.hpp"

namespace headrace::video {

/// Classifies each packet of a stream, in order. A container's key-frame flag is not enough: it is
/// also set for gradual refresh, and says nothing of headers that were sent once and never again.
class HEADRACE_API EntryPoints {
 public:
  explicit EntryPoints(const AVCodecParameters& parameters);

  Entry classify(const AVPacket& packet);

  /// Returns the x264 version that the stream's first packet names, or -1. H.264 decoders need it
  /// to work around old versions' bugs.
  int x264_build() const { return x264_build_; }

  bool have_headers_changed() const { return headers_changed_; }

 private:
  struct Findings {
    Entry entry = Entry::none;
    bool has_headers = false;
  };

  Findings inspect(const AVPacket& packet);
  void inspect_h264_unit(ByteSpan unit, Findings& found);
  void inspect_hevc_unit(ByteSpan unit, Findings& found);
  void note_header(ByteSpan unit);

  AVCodecID codec_;
  ByteSpan extradata_;
  /// The bytes in each NAL unit's length prefix, or 0 if the stream has start codes.
  std::size_t length_size_;
  bool has_independent_key_frames_;
  SpliceDetector splices_;
  /// Whether the stream has had headers that differ from `extradata_`, which is all that a new
  /// decoder knows.
  bool headers_changed_ = false;
  bool first_ = true;
  int x264_build_ = -1;
};

}  // namespace headrace::video
