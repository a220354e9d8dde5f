#include "video/encode/reencoding.hpp"

#include <algorithm>

#include "video/libav/pictures.hpp"

namespace headrace::video {
namespace {

AVPixelFormat nearest_format(const AVCodec& codec, const AVFrame& frame, bool needs_even_sides) {
  auto own = static_cast<AVPixelFormat>(frame.format);
  if (needs_even_sides &&
      (frame.width % 2 != 0 || frame.height % (is_interlaced(frame) ? 4 : 2) != 0)) {
    const bool is_deep = av_pix_fmt_desc_get(own)->comp[0].depth > 8;
    own = frame.width % 2 == 0 ? (is_deep ? AV_PIX_FMT_YUV422P10 : AV_PIX_FMT_YUV422P)
                               : (is_deep ? AV_PIX_FMT_YUV444P10 : AV_PIX_FMT_YUV444P);
  }
  return avcodec_find_best_pix_fmt_of_list(pixel_formats_of(codec), own, 1, nullptr);
}

}  // namespace

FramesByRow::FramesByRow(Rereader& reader, const FrameStamps& stamps, int threads)
    : reader_(reader), decoder_(*reader.reel().parameters, {.threads = min(threads, 8)}) {
  for (std::size_t row = 0; row < stamps.count; ++row) {
    rows_.emplace_back(stamps.packets()[row], row);
  }
  std::ranges::sort(rows_);
}

AVFrame& FramesByRow::at(const Context& context, std::size_t row) {
  const Decoder::Take keep = [&](const AVFrame& frame, std::int64_t tag) {
    const std::pair<std::int64_t, std::size_t> sought(tag + first_packet_.value_or(0), 0);
    const auto found = std::ranges::lower_bound(rows_, sought);
    if (found == rows_.end() || found->first != sought.first) return;
    ready_.emplace_back(found->second, allocated(av_frame_clone(&frame)));
  };
  while (!ready_.empty() || !ended_) {
    context.keep_going();
    if (!ready_.empty()) {
      const std::size_t next = ready_.front().first;
      if (next > row) break;
      latest_ = std::move(ready_.front().second);
      ready_.pop_front();
      if (next == row) break;
    } else if (std::optional<Packet> packet = reader_.read()) {
      if (!first_packet_) first_packet_ = packet->number;
      decoder_.decode(*packet->data, keep);
      decoder_.take_damage();
    } else {
      decoder_.drain(keep);
      ended_ = true;
    }
  }
  if (!latest_) {
    latest_ = ready_.empty() ? black_picture(*reader_.reel().parameters)
                             : FrameHandle(allocated(av_frame_clone(ready_.front().second.get())));
  }
  return *latest_;
}

bool is_lossless(const AVCodecParameters& parameters) {
  const int properties = avcodec_descriptor_get(parameters.codec_id)->props;
  return (properties & (AV_CODEC_PROP_LOSSLESS | AV_CODEC_PROP_LOSSY)) == AV_CODEC_PROP_LOSSLESS;
}

Encoder encoder_for(const PacketSource& reel, const AVFrame& frame, AVRational tick, int crf) {
  const bool lossless = is_lossless(*reel.parameters);
  Encoder encoder(lossless ? "ffv1" : "libx264");
  encoder->pix_fmt = nearest_format(*encoder->codec, frame, !lossless);
  encoder->width = frame.width;
  encoder->height = frame.height;
  encoder->time_base = tick;
  encoder->framerate = rational_of(reel.clock.frame_rate);
  encoder->sample_aspect_ratio = reel.aspect.num > 0 ? reel.aspect : frame.sample_aspect_ratio;
  encoder->color_primaries = frame.color_primaries;
  encoder->color_trc = frame.color_trc;
  if (frame.colorspace != AVCOL_SPC_RGB) encoder->colorspace = frame.colorspace;
  if (encoder->pix_fmt == frame.format) {
    encoder->color_range = frame.color_range;
    encoder->chroma_sample_location = frame.chroma_location;
  }
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  if (is_interlaced(frame)) {
    encoder->field_order = reel.parameters->field_order;
    if (!lossless && frame.height % 2 == 0) encoder->flags |= AV_CODEC_FLAG_INTERLACED_DCT;
  }
  // Fixed, since what x264 writes depends on it.
  encoder->thread_count = 8;
  if (lossless) {
    encoder->level = 3;
    encoder->gop_size = 1;
  } else {
    av_opt_set(encoder->priv_data, "preset", "veryfast", 0);
    av_opt_set(encoder->priv_data, "x264-params", "cpu-independent=1", 0);
    av_opt_set_double(encoder->priv_data, "crf", crf, 0);
  }
  encoder.open();
  return encoder;
}

}  // namespace headrace::video
