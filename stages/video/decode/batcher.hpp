#pragma once

#include "video/decode/decode_video.hpp"
#include "video/decode/nvdec/surface.hpp"
#include "video/decode/origins.hpp"
#include "video/libav/planar_copy.hpp"

namespace headrace::video {

/// Copies one decoder's frames into batches, and emits each when the next frame comes.
class Batcher {
 public:
  Batcher(Feed& feed, const DecodeRequest& request, const PacketSource& reel,
          CopySurface copy_surface)
      : feed_(feed), request_(request), reel_(reel), copy_surface_(copy_surface) {}

  /// `layout` is how software would lay the frame out.
  void add(Run run, const AVFrame& frame, AVPixelFormat layout, const Origin& origin);
  /// Of the latest frame, unless it has one.
  void set_flaw(Flaw flaw);
  void flush(Run run);

 private:
  void begin(const PictureFormat& format, Device where);
  void copy(const AVFrame& frame, Frames& to, std::size_t row);

  Feed& feed_;
  const DecodeRequest& request_;
  const PacketSource& reel_;
  CopySurface copy_surface_;
  PlanarCopy planar_;
  Frames frames_;
  FrameStamps stamps_;
  Samples samples_;
  std::size_t filled_ = 0;
};

}  // namespace headrace::video
