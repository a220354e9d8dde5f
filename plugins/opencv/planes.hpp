// Gives the stages the parts of a frame that OpenCV works on.
#pragma once

#include <headrace/image/colour.hpp>
#include <headrace/image/frames.hpp>
#include <headrace/opencv.hpp>

namespace headrace::opencv {

/// Returns a frame's luma within `region`, in the frame's own levels. That is a view of the first
/// plane, or floats that weight red, green and blue as BT.709 does.
inline cv::Mat luma_of(const Frames& frames, std::size_t row, const cv::Rect& region) {
  if (frames.format.model != ColourModel::rgb) return mat(frames, row)(region);
  cv::Mat luma;
  const auto plane = [&](std::size_t index) { return mat(frames, row, index)(region); };
  const auto [red, blue] = image::bt709_luma;
  cv::addWeighted(plane(0), red, plane(2), blue, 0, luma, CV_32F);
  cv::addWeighted(plane(1), 1 - red - blue, luma, 1, 0, luma, CV_32F);
  return luma;
}

/// Returns a batch like `frames` whose first `planes` planes are new and uninitialised. It shares
/// the other planes.
inline Frames with_new_planes(Context& context, const Frames& frames, int planes) {
  Frames copy = frames;
  for (int plane = 0; plane < planes; ++plane) {
    copy.buffers[plane] = context.buffer<std::byte>(frames.buffers[plane].size());
  }
  return copy;
}

}  // namespace headrace::opencv
