#include "video/encode/encoder_choice.hpp"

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
  // The thread count is fixed, because x264's output depends on it.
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
