// libav's headers, owners for its objects, and all that differs between its versions.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <array>
#include <cstdint>
#include <headrace/error.hpp>
#include <memory>
#include <new>
#include <string>

namespace headrace::video {

template <auto release>
struct Releases {
  void operator()(auto* object) const { release(&object); }
};

using CodecHandle = std::unique_ptr<AVCodecContext, Releases<avcodec_free_context>>;
using FormatHandle = std::unique_ptr<AVFormatContext, Releases<avformat_close_input>>;
using FrameHandle = std::unique_ptr<AVFrame, Releases<av_frame_free>>;
using PacketHandle = std::unique_ptr<AVPacket, Releases<av_packet_free>>;
using ParametersHandle = std::unique_ptr<AVCodecParameters, Releases<avcodec_parameters_free>>;
using ReferenceHandle = std::unique_ptr<AVBufferRef, Releases<av_buffer_unref>>;

template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

inline std::string error_text(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(code, text.data(), text.size());
  return text.data();
}

inline void check(int code, const char* doing) {
  if (code < 0) throw Error(std::string("cannot ") + doing + ": " + error_text(code));
}

// A tag goes in with a packet and comes out with the frame that the packet starts.
#if LIBAVCODEC_VERSION_MAJOR < 60
inline void allow_tags(AVCodecContext& /*codec*/) {}
inline void set_tag(AVCodecContext& codec, AVPacket& /*packet*/, std::int64_t tag) {
  codec.reordered_opaque = tag;
}
inline std::int64_t tag_of(const AVFrame& frame) { return frame.reordered_opaque; }
inline std::int64_t duration_of(const AVFrame& frame) { return frame.pkt_duration; }
#else
inline void allow_tags(AVCodecContext& codec) { codec.flags |= AV_CODEC_FLAG_COPY_OPAQUE; }
inline void set_tag(AVCodecContext& /*codec*/, AVPacket& packet, std::int64_t tag) {
  packet.opaque = reinterpret_cast<void*>(tag);
}
inline std::int64_t tag_of(const AVFrame& frame) {
  return reinterpret_cast<std::int64_t>(frame.opaque);
}
inline std::int64_t duration_of(const AVFrame& frame) { return frame.duration; }
#endif

}  // namespace headrace::video
