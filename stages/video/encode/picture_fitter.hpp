// Brings frames of any format into the one format that a video file has.
#pragma once

#include <headrace/image/frames.hpp>
#include <optional>

#include "video/encode/encoder_choice.hpp"

namespace headrace::video {

/// The first frames set the film's size and colour. Later frames that differ are converted, and are
/// centred on black if their shape differs too.
class PictureFitter {
 public:
  PictureFitter(const Frames& first, VideoCodec codec);

  /// Returns a frame without pixels that has the film's format and tags.
  const AVFrame& model() const { return *model_; }
  FrameHandle fit(const Frames& frames, std::size_t row);

 private:
  FrameHandle picture_from(const Frames& frames, std::size_t row) const;
  void prepare_for(const PictureFormat& format, const AVFrame& picture);
  FrameHandle centred(const AVFrame& picture) const;

  VideoCodec codec_;
  PictureFormat film_;  ///< This gives the colour of the encoded pictures, but not their depth.
  FrameHandle model_;
  /// The members below convert frames of this format. Without a scaler, those fit as they are.
  std::optional<PictureFormat> prepared_;
  ScalerHandle scaler_;
  int width_ = 0;
  int height_ = 0;
};

}  // namespace headrace::video
