#include "support/coded_film.hpp"

#include <fmt/format.h>

#include <headrace/video/decoder_backend.hpp>

#include "jpeg2000/codestream.hpp"
#include "video/libav/libav.hpp"

namespace headrace::test {
namespace {

using namespace video;

std::span<const std::uint8_t> bytes_of(const std::string& text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

struct FilmPackets final : Packets {
  explicit FilmPackets(const CodedFilm& film) : all(film.packets) {}

  std::size_t count() const override { return all.size(); }
  std::size_t bytes(std::size_t packet) const override { return all.at(packet).bytes.size(); }
  bool is_key(std::size_t packet) const override { return all.at(packet).is_key; }
  void read(std::size_t packet, std::size_t offset, std::span<std::byte> to) const override {
    all.at(packet).bytes.copy(reinterpret_cast<char*>(to.data()), to.size(), offset);
  }

  const std::vector<CodedPacket>& all;
};

struct Decoded {
  PictureFormat format;
  std::vector<std::vector<std::uint8_t>> planes;
  std::vector<std::uint8_t> refused;
};

struct Call {
  const CodedFilm* film = nullptr;
  Decoded decoded;
};

/// A source with no output. It exists because a back end needs a `Feed`.
struct CallBackend : Source {
  explicit CallBackend(Call* its_call) : call(its_call) {}

  void produce(Feed& feed) const override {
    const CodedFilm& film = *call->film;
    const std::string& first = film.packets.at(0).bytes;
    VideoStream stream;
    stream.codec = film.codec;
    stream.codec_tag = film.tag;
    stream.width = film.width;
    stream.height = film.height;
    stream.pixel_format = film.pixel_format;
    stream.format = format_of(film);
    stream.extradata = bytes_of(film.extradata);
    stream.first_bytes = bytes_of(first).first(min<std::size_t>(first.size(), 4096));
    stream.packet_bytes = first.size();
    for (const Extension* backend :
         feed.find_extensions(DecoderBackend::extension_kind, film.codec)) {
      if (backend->name == "software") continue;
      const auto session = backend->as<DecoderBackend>().open(feed, stream);
      if (session) decode(feed, dynamic_cast<const BatchDecoder&>(*session));
    }
  }

  void decode(Feed& feed, const BatchDecoder& decoder) const {
    auto frames = feed.allocate<Frames>(call->film->packets.size(), decoder.format);
    // A sample that the decoder leaves unwritten must show.
    for (Buffer& plane : frames.buffers) {
      feed.upload(plane.as<std::byte>(), [](std::size_t, std::span<std::byte> piece) {
        std::ranges::fill(piece, std::byte{0xA5});
      });
    }
    call->decoded = {decoder.format, {}, decoder.decode(feed, FilmPackets(*call->film), frames)};
    for (const Buffer& plane : frames.buffers) {
      call->decoded.planes.push_back(feed.download(plane.as<std::uint8_t>()));
    }
  }

  Call* call;
};

Decoded decode_with_backend(const CodedFilm& film) {
  static Call call;
  static Rig rig;
  static const Plan plan = [] {
    rig.add_for_gpu<CallBackend>("call", &call);
    return rig.plan("stages: {call: {use: test.call}}");
  }();
  static Engine engine(rig.settings);
  call = {&film, {}};
  engine.run(plan, {});
  return std::move(call.decoded);
}

thread_local std::string logged_error;

CodecHandle open_libavcodec(const CodedFilm& film) {
  av_log_set_callback([](void*, int level, const char* format, va_list) {
    if (level <= AV_LOG_ERROR) logged_error = format;
  });
  CodecHandle codec(avcodec_alloc_context3(avcodec_find_decoder_by_name(film.codec.c_str())));
  codec->width = film.width;
  codec->height = film.height;
  codec->pix_fmt = av_get_pix_fmt(film.pixel_format.c_str());
  film.tag.copy(reinterpret_cast<char*>(&codec->codec_tag), sizeof(codec->codec_tag));
  codec->extradata =
      static_cast<std::uint8_t*>(av_mallocz(film.extradata.size() + AV_INPUT_BUFFER_PADDING_SIZE));
  codec->extradata_size = static_cast<int>(film.extradata.size());
  std::ranges::copy(film.extradata, codec->extradata);
  logged_error.clear();
  return avcodec_open2(codec.get(), nullptr, nullptr) == 0 ? std::move(codec) : nullptr;
}

std::string compare_samples(const AVFrame& frame, const Decoded& decoded, std::size_t row) {
  const PictureFormat& format = decoded.format;
  const AVPixFmtDescriptor* kind = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const CodedFilm shape{"", "", kind->name, frame.width, frame.height};
  if (format_of(shape) != format) return fmt::format("libavcodec gives {}", kind->name);
  for (int plane = 0; plane < format.planes(); ++plane) {
    std::vector<std::uint16_t> line(format.plane_width(plane));
    const std::uint8_t* own = decoded.planes.at(plane).data() + row * format.plane_bytes(plane);
    for (int y = 0; y < format.plane_height(plane); ++y) {
      av_read_image_line2(line.data(), const_cast<const std::uint8_t**>(frame.data), frame.linesize,
                          kind, 0, y, plane, static_cast<int>(line.size()), 0, sizeof(line[0]));
      for (std::size_t x = 0; x < line.size(); ++x, own += format.sample_bytes()) {
        const int sample = format.bits > 8 ? own[0] | own[1] << 8 : own[0];
        if (sample != line[x]) {
          return fmt::format("plane {} at {},{} is {}, not {}", plane, x, y, sample, line[x]);
        }
      }
    }
  }
  return "";
}

/// Returns what is wrong with the packet, if anything.
std::string decode_packet(AVCodecContext& codec, const CodedPacket& coded, AVFrame& frame) {
  const PacketHandle packet(av_packet_alloc());
  check(av_new_packet(packet.get(), static_cast<int>(coded.bytes.size())), "hold a packet");
  std::ranges::copy(coded.bytes, packet->data);
  const bool is_intact = avcodec_send_packet(&codec, packet.get()) == 0 &&
                         avcodec_receive_frame(&codec, &frame) == 0 &&
                         frame.decode_error_flags == 0 && logged_error.empty();
  return is_intact ? "" : "libavcodec finds damage: " + logged_error;
}

std::string compare_gop(const CodedFilm& film, const Decoded& decoded, std::size_t first,
                        std::size_t end) {
  const CodecHandle codec = open_libavcodec(film);
  if (!codec) return "libavcodec does not open the stream";
  for (std::size_t row = first; row < end; ++row) {
    const FrameHandle frame(av_frame_alloc());
    std::string difference = decode_packet(*codec, film.packets[row], *frame);
    if (difference.empty()) difference = compare_samples(*frame, decoded, row);
    if (!difference.empty()) return fmt::format("frame {}: {}", row, difference);
  }
  return "";
}

}  // namespace

PictureFormat format_of(const CodedFilm& film) {
  const AVPixFmtDescriptor& kind = *av_pix_fmt_desc_get(av_get_pix_fmt(film.pixel_format.c_str()));
  const ColourModel colour =
      (kind.flags & AV_PIX_FMT_FLAG_RGB) != 0 ? ColourModel::rgb : ColourModel::ycbcr;
  return {
      film.width,         film.height,        kind.nb_components < 3 ? ColourModel::gray : colour,
      kind.comp[0].depth, kind.log2_chroma_w, kind.log2_chroma_h};
}

std::string damage_found_by_libavcodec(const CodedFilm& film) {
  const FrameHandle frame(av_frame_alloc());
  return decode_packet(*open_libavcodec(film), film.packets.at(0), *frame);
}

bool passes_jpeg_2000_check(const CodedFilm& film, const std::string& packet) {
  PictureFormat format = format_of(film);
  if (format.model == ColourModel::rgb) format.model = ColourModel::ycbcr;
  // A copy of the exact size lets the address sanitizer see any read past its end.
  const std::vector<std::uint8_t> bytes(packet.begin(), packet.end());
  const auto codestream = jpeg2000::read_main_header(bytes);
  return codestream && codestream->format == format &&
         jpeg2000::has_valid_tiles(bytes, *codestream);
}

Comparison compare_with_libavcodec(const CodedFilm& film) {
  const Decoded decoded = decode_with_backend(film);
  Comparison comparison;
  for (std::size_t first = 0, end = 0; (first = end) < decoded.refused.size();) {
    bool is_refused = decoded.refused[end++] != 0;
    for (; end < film.packets.size() && !film.packets[end].is_key; ++end) {
      is_refused = is_refused || decoded.refused[end] != 0;
    }
    if (is_refused) continue;
    comparison.decoded += end - first;
    if (comparison.difference.empty()) {
      comparison.difference = compare_gop(film, decoded, first, end);
    }
  }
  return comparison;
}

}  // namespace headrace::test
