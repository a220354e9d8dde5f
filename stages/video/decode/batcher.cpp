#include "video/decode/batcher.hpp"

#include "video/libav/picture_tags.hpp"

namespace headrace::video {
namespace {

static_assert(no_stamp == AV_NOPTS_VALUE);

/// Returns the frames in a batch: enough to outweigh the kernel launches on the GPU, and few enough
/// to stay in the cache on the CPU, even where a stage makes far more of a small frame than it was
/// given. `where` is the device that holds the frames.
std::size_t batch_frames(const PictureFormat& format, Device stage, Device where) {
  const std::size_t bytes =
      where == Device::cuda ? 24U << 20U : (stage == Device::cuda ? 8U << 20U : 2U << 20U);
  return clamp<std::size_t>(bytes / format.frame_bytes(), 1, stage == Device::cuda ? 32 : 4);
}

/// libav crops a surface only at its right and bottom.
Surface cropped_surface(const AVFrame& frame, const PictureFormat& format) {
  const auto pitch = static_cast<std::size_t>(frame.linesize[0]);
  const std::size_t left = frame.crop_left * format.sample_bytes();
  return {frame.data[0] + frame.crop_top * pitch + left,
          frame.data[1] + frame.crop_top / 2 * pitch + left, pitch};
}

}  // namespace

void Batcher::add(Run run, const AVFrame& frame, AVPixelFormat layout, const Origin& origin) {
  const Device where = frame.format == AV_PIX_FMT_CUDA ? Device::cuda : Device::cpu;
  PictureFormat format = format_of(source_, frame, layout);
  format.has_alpha = request_.backends.keeps_alpha && has_alpha(layout);
  const FieldOrder own_order = format.field_order;
  if (origin.is_key || run != latest_run_ || field_order_ == FieldOrder::progressive) {
    field_order_ = own_order;
  }
  latest_run_ = run;
  format.field_order = field_order_;
  const bool is_full = filled_ == frames_.count;
  if (filled_ > 0 &&
      (is_full || format != frames_.format || where != frames_.buffers.front().device())) {
    flush(run);
  }
  if (filled_ == 0) begin(format, where);
  copy(frame, frames_, filled_);
  if (request_.backends.hashes && where == Device::cpu) hashes_.push_back(hash_of(frame));
  sender_.add(run, origin, own_order);
  origin.write(stamps_, filled_++);
}

void Batcher::copy(const AVFrame& frame, Frames& to, std::size_t row) {
  if (frame.format == AV_PIX_FMT_CUDA) {
    copy_surface_(feed_, cropped_surface(frame, to.format), to, row);
  } else {
    planar_.copy(frame, to, row);
  }
}

void Batcher::set_flaw(Flaw flaw) {
  if (filled_ > 0 && stamps_.flaws()[filled_ - 1] == Flaw::none) {
    stamps_.flaws()[filled_ - 1] = flaw;
  }
}

void Batcher::begin(const PictureFormat& format, Device where) {
  if (min(format.width, format.height) < 1) throw Error("a picture is cropped to nothing");
  require_sides({format.width, format.height});
  const std::size_t count =
      request_.batch > 0 ? request_.batch : batch_frames(format, feed_.device(), where);
  frames_ = where == Device::cuda ? feed_.allocate<Frames>(count, format)
                                  : feed_.allocate_on_host<Frames>(count, format);
  stamps_ = feed_.allocate_on_host<FrameStamps>(count, source_.clock);
}

void Batcher::flush(Run run) {
  if (filled_ == 0) return;
  frames_.keep(0, filled_);
  stamps_.keep(0, filled_);
  filled_ = 0;
  if (frames_.buffers.front().device() == Device::cuda) {
    feed_.name_decoder("nvdec");
    if (request_.backends.hashes) {
      hashes_ = hashes_of(feed_, request_.hash_frames, frames_, AV_PIX_FMT_NONE);
    }
  }
  sender_.send(run, std::move(frames_), std::move(stamps_), std::exchange(hashes_, {}));
}

}  // namespace headrace::video
