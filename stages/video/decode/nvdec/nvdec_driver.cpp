#include "video/decode/nvdec/nvdec_driver.hpp"

#include <dlfcn.h>

namespace headrace::video {
namespace {

void* driver() {
  static void* const library = dlopen("libnvcuvid.so.1", RTLD_LAZY);
  return library;
}

/// CUVIDDECODECAPS of the Video Codec SDK, set up to ask about 8-bit 4:2:0 H.264.
struct Capabilities {
  unsigned codec = 4;
  unsigned chroma_format = 1;
  unsigned extra_bits = 0;
  std::array<unsigned, 3> reserved{};
  std::uint8_t is_supported = 0;
  std::uint8_t engines = 0;
  std::array<std::uint8_t, 62> rest{};
};

/// NVDEC knows which pictures it had to conceal. Asking takes the decoder's handle and the
/// surface's index, which libav keeps beside each mapped frame in this struct of its own
/// (libavcodec/nvdec.h). So Headrace asks only in the releases whose layout has been checked.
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

using GetDecodeStatus = int (*)(void* decoder, int index, DecodeStatus* status);

GetDecodeStatus find_status_function() {
  return has_known_nvdec_layout() && has_nvdec_driver()
             ? reinterpret_cast<GetDecodeStatus>(dlsym(driver(), "cuvidGetDecodeStatus"))
             : nullptr;
}

GetDecodeStatus status_function() {
  static const GetDecodeStatus function = find_status_function();
  return function;
}

}  // namespace

bool has_nvdec_driver() { return driver() != nullptr; }

std::size_t nvdec_engines() {
  void* query = has_nvdec_driver() ? dlsym(driver(), "cuvidGetDecoderCaps") : nullptr;
  Capabilities answer;
  const bool has_answer =
      query != nullptr && reinterpret_cast<int (*)(Capabilities*)>(query)(&answer) == 0;
  return has_answer ? max<std::size_t>(answer.engines, 1) : 1;
}

bool nvdec_reports_damage(AVCodecID codec) {
  return (codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC) && status_function() != nullptr;
}

bool nvdec_concealed(const AVFrame& frame) {
  const GetDecodeStatus query = status_function();
  if (query == nullptr || frame.buf[1] == nullptr || frame.buf[1]->size != sizeof(MappedSurface)) {
    return false;
  }
  const auto& surface = *reinterpret_cast<const MappedSurface*>(frame.buf[1]->data);
  DecodeStatus answer{};
  return query(*reinterpret_cast<void**>(surface.decoder->data), static_cast<int>(surface.index),
               &answer) == 0 &&
         (answer.status == DecodeStatus::error || answer.status == DecodeStatus::error_concealed);
}

}  // namespace headrace::video
