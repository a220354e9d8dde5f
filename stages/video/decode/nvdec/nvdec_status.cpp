// NVDEC knows which pictures it had to conceal, but libav never asks. The question takes the
// decoder's handle and the surface's index, which libav keeps beside each mapped frame in structs
// of its own (libavcodec/nvdec.h). So this holds only for the releases whose layout has been
// checked.
#include "video/decode/nvdec/nvdec_status.hpp"

#include <dlfcn.h>

namespace headrace::video {
namespace {

struct MappedSurface {
  unsigned index;
  unsigned reference_index;
  AVBufferRef* index_owner;
  AVBufferRef* reference_owner;
  AVBufferRef* decoder;  ///< Its data starts with the handle.
};

/// CUVIDGETDECODESTATUS of the Video Codec SDK.
struct DecodeStatus {
  enum : std::uint8_t { error = 8, error_concealed = 9 };

  int status;
  std::array<unsigned, 31> reserved;
  std::array<void*, 8> reserved_pointers;
};

using AskStatus = int (*)(void* decoder, int index, DecodeStatus* status);

AskStatus find_question() {
  const bool is_checked =
      AV_VERSION_MAJOR(avcodec_version()) == 59 && AV_VERSION_MINOR(avcodec_version()) == 37;
  void* driver = is_checked ? dlopen("libnvcuvid.so.1", RTLD_LAZY) : nullptr;
  return driver != nullptr ? reinterpret_cast<AskStatus>(dlsym(driver, "cuvidGetDecodeStatus"))
                           : nullptr;
}

AskStatus question() {
  static const AskStatus ask = find_question();
  return ask;
}

}  // namespace

bool nvdec_reports_damage(AVCodecID codec) {
  return (codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC) && question() != nullptr;
}

bool nvdec_concealed(const AVFrame& frame) {
  const AskStatus ask = question();
  if (ask == nullptr || frame.buf[1] == nullptr || frame.buf[1]->size != sizeof(MappedSurface)) {
    return false;
  }
  const auto& surface = *reinterpret_cast<const MappedSurface*>(frame.buf[1]->data);
  DecodeStatus answer{};
  return ask(*reinterpret_cast<void**>(surface.decoder->data), static_cast<int>(surface.index),
             &answer) == 0 &&
         (answer.status == DecodeStatus::error || answer.status == DecodeStatus::error_concealed);
}

}  // namespace headrace::video
