// What this machine can decode, for `headrace doctor`.
#include <dlfcn.h>
#include <fmt/format.h>

#include "video/decode/decode_video.hpp"
#include "video/decode/decoder.hpp"

namespace headrace::video {
namespace {

constexpr std::array usual_codecs = {
    AV_CODEC_ID_H264,   AV_CODEC_ID_HEVC,       AV_CODEC_ID_VP8,        AV_CODEC_ID_VP9,
    AV_CODEC_ID_AV1,    AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_FFV1,
    AV_CODEC_ID_PRORES, AV_CODEC_ID_DVVIDEO,    AV_CODEC_ID_JPEG2000,   AV_CODEC_ID_DPX};

bool is_built_for_nvdec(const AVCodec* decoder) {
  for (int index = 0; const AVCodecHWConfig* config = avcodec_get_hw_config(decoder, index);
       ++index) {
    if (config->device_type == AV_HWDEVICE_TYPE_CUDA) return true;
  }
  return false;
}

}  // namespace

std::string software_decoders() {
  std::string names;
  for (const AVCodecID codec : usual_codecs) {
    if (avcodec_find_decoder(codec) != nullptr) {
      names += fmt::format("{}, ", avcodec_get_name(codec));
    }
  }
  return fmt::format("{}and the others of FFmpeg {}", names, av_version_info());
}

std::string hardware_decoders() {
  if (dlopen("libnvcuvid.so.1", RTLD_LAZY) == nullptr) {
    return "none, as the driver's libnvcuvid.so.1 was not found; a container needs "
           "NVIDIA_DRIVER_CAPABILITIES=compute,video";
  }
  const ParametersHandle plain(allocated(avcodec_parameters_alloc()));
  plain->format = AV_PIX_FMT_YUV420P;
  plain->width = plain->height = 1024;
  std::vector<std::string> names;
  for (const AVCodecID codec : usual_codecs) {
    plain->codec_id = codec;
    const AVCodec* decoder = avcodec_find_decoder(codec);
    if (suits_nvdec(*plain) && decoder != nullptr && is_built_for_nvdec(decoder)) {
      names.emplace_back(decoder->name);
    }
  }
  return names.empty() ? "none, as this FFmpeg was built without it"
                       : fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace headrace::video
