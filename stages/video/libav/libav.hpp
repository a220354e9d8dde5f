// Includes libav, defines owners for its objects, and hides all that differs between its versions.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/crc.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <array>
#include <cstdint>
#include <cstring>
#include <headrace/error.hpp>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>

namespace headrace::video {

template <auto release>
struct Releases {
  void operator()(auto* object) const { release(&object); }
};

struct FreeIo {
  void operator()(AVIOContext* io) const {
    av_freep(&io->buffer);
    avio_context_free(&io);
  }
};

struct FreeScaler {
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
};

using IoHandle = std::unique_ptr<AVIOContext, FreeIo>;
using CodecHandle = std::unique_ptr<AVCodecContext, Releases<avcodec_free_context>>;
using FormatHandle = std::unique_ptr<AVFormatContext, Releases<avformat_close_input>>;
using FrameHandle = std::unique_ptr<AVFrame, Releases<av_frame_free>>;
using PacketHandle = std::unique_ptr<AVPacket, Releases<av_packet_free>>;
using ParametersHandle = std::unique_ptr<AVCodecParameters, Releases<avcodec_parameters_free>>;
using ReferenceHandle = std::unique_ptr<AVBufferRef, Releases<av_buffer_unref>>;
using ScalerHandle = std::unique_ptr<SwsContext, FreeScaler>;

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
  if (code >= 0) return;
  throw SystemError({AVUNERROR(code), std::generic_category()},
                    std::string("cannot ") + doing + ": " + error_text(code));
}

/// How a picture is turned and mirrored for display.
using DisplayMatrix = std::array<std::int32_t, 9>;

#if LIBAVFORMAT_VERSION_INT < AV_VERSION_INT(60, 15, 100)
inline std::span<const std::uint8_t> side_data_of(const AVStream& stream,
                                                  AVPacketSideDataType type) {
  std::size_t size = 0;
  const std::uint8_t* bytes = av_stream_get_side_data(&stream, type, &size);
  return {bytes, size};
}
inline std::uint8_t* add_side_data(AVStream& stream, AVPacketSideDataType type, std::size_t size) {
  return allocated(av_stream_new_side_data(&stream, type, size));
}
#else
inline std::span<const std::uint8_t> side_data_of(const AVStream& stream,
                                                  AVPacketSideDataType type) {
  const AVPacketSideData* found = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, type);
  return found != nullptr ? std::span(found->data, found->size) : std::span<std::uint8_t>();
}
inline std::uint8_t* add_side_data(AVStream& stream, AVPacketSideDataType type, std::size_t size) {
  return allocated(av_packet_side_data_new(&stream.codecpar->coded_side_data,
                                           &stream.codecpar->nb_coded_side_data, type, size, 0))
      ->data;
}
#endif

/// Returns whether a decoder has found its stream to be lossless, which only some decoders tell.
inline bool has_decoded_lossless([[maybe_unused]] const AVCodecContext& decoder,
                                 [[maybe_unused]] const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_LOSSLESS
  return (frame.flags & AV_FRAME_FLAG_LOSSLESS) != 0;
#else
  return (decoder.properties & FF_CODEC_PROPERTY_LOSSLESS) != 0;
#endif
}

inline std::optional<DisplayMatrix> display_matrix_of(const AVStream& stream) {
  const std::uint8_t* bytes = side_data_of(stream, AV_PKT_DATA_DISPLAYMATRIX).data();
  if (bytes == nullptr) return std::nullopt;
  DisplayMatrix matrix{};
  std::memcpy(matrix.data(), bytes, sizeof(matrix));
  return matrix;
}

#ifdef AV_FRAME_FLAG_INTERLACED
inline bool is_interlaced(const AVFrame& frame) {
  return (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
}
inline bool is_top_field_first(const AVFrame& frame) {
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
}
inline void set_interlaced(AVFrame& frame, bool is_top_first) {
  frame.flags |= AV_FRAME_FLAG_INTERLACED | (is_top_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
}
#else
inline bool is_interlaced(const AVFrame& frame) { return frame.interlaced_frame != 0; }
inline bool is_top_field_first(const AVFrame& frame) { return frame.top_field_first != 0; }
inline void set_interlaced(AVFrame& frame, bool is_top_first) {
  frame.interlaced_frame = 1;
  frame.top_field_first = is_top_first ? 1 : 0;
}
#endif

/// Returns the pixel formats that an encoder takes. The list ends with `AV_PIX_FMT_NONE`.
inline const AVPixelFormat* pixel_formats_of(const AVCodec& encoder) {
#if LIBAVCODEC_VERSION_INT < AV_VERSION_INT(61, 13, 100)
  return encoder.pix_fmts;
#else
  const void* formats = nullptr;
  check(avcodec_get_supported_config(nullptr, &encoder, AV_CODEC_CONFIG_PIX_FORMAT, 0, &formats,
                                     nullptr),
        "list the encoder's pixel formats");
  return static_cast<const AVPixelFormat*>(formats);
#endif
}

/// Whether the running libavcodec is FFmpeg 5.1's, the only one that is known to keep a
/// `MappedSurface` (nvdec_driver.cpp) beside each frame from NVDEC.
inline bool has_known_nvdec_layout() {
  return AV_VERSION_MAJOR(avcodec_version()) == 59 && AV_VERSION_MINOR(avcodec_version()) == 37;
}

#if LIBAVFORMAT_VERSION_MAJOR < 61
using WrittenBytes = std::uint8_t*;
#else
using WrittenBytes = const std::uint8_t*;
#endif

/// Lets a decoder's frame threads call `get_buffer2` themselves, as they always do from FFmpeg 6.
inline void allow_callbacks_on_threads([[maybe_unused]] AVCodecContext& codec) {
#if LIBAVCODEC_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  codec.thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
}

// A tag goes in with a packet and comes out with the frame that the packet starts.
#if LIBAVCODEC_VERSION_MAJOR < 60
inline void allow_tags(AVCodecContext& /*codec*/) {}
inline void set_tag(AVCodecContext& codec, AVPacket& /*packet*/, std::int64_t tag) {
  codec.reordered_opaque = tag;
}
inline std::int64_t tag_of(const AVFrame& frame) { return frame.reordered_opaque; }
/// Returns the tag of the packet that a decoder, or one of its threads, is working on.
inline std::optional<std::int64_t> tag_of(const AVCodecContext& codec) {
  return codec.reordered_opaque;
}
inline std::int64_t duration_of(const AVFrame& frame) { return frame.pkt_duration; }
#else
inline void allow_tags(AVCodecContext& codec) { codec.flags |= AV_CODEC_FLAG_COPY_OPAQUE; }
inline void set_tag(AVCodecContext& /*codec*/, AVPacket& packet, std::int64_t tag) {
  packet.opaque = reinterpret_cast<void*>(tag);
}
inline std::int64_t tag_of(const AVFrame& frame) {
  return reinterpret_cast<std::int64_t>(frame.opaque);
}
inline std::optional<std::int64_t> tag_of(const AVCodecContext& /*codec*/) { return std::nullopt; }
inline std::int64_t duration_of(const AVFrame& frame) { return frame.duration; }
#endif

}  // namespace headrace::video
