// Decodes reversible JPEG 2000 on the GPU with nvJPEG2000.
#include <cstdlib>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/decoder_backend.hpp>

#include "codestream.hpp"
#include "nvjpeg2000.hpp"

using namespace headrace;
using namespace headrace::jpeg2000;
using namespace headrace::video;

namespace {

#if HEADRACE_ON_CUDA

void shift_up(Context& context, std::span<std::uint16_t> samples, int bits) {
  for_each(context, samples.size(), [=] HEADRACE_ANYWHERE(std::size_t i) { samples[i] <<= bits; });
}

class Session final : public BatchDecoder {
 public:
  Session(const PictureFormat& its_format, int precision, int shift)
      : precision_(precision), shift_(shift) {
    format = its_format;
    needs.threads = std::getenv("K_J2K") ? std::atoi(std::getenv("K_J2K")) : 16;
    // nvJPEG2000 keeps a few 32-bit copies of the one frame that it is at.
    needs.scratch_bytes = format.planes() * std::size_t{4} * format.width * format.height;
  }

  std::vector<std::uint8_t> decode(Context& context, const Packets& packets,
                                   Frames& frames) const override {
    auto& pool = context.shared<jpeg2000::DecoderPool>();
    std::unique_ptr<FrameDecoder> decoder = pool.take();
    std::vector<std::uint8_t> refused(packets.count());
    std::vector<std::uint8_t> bytes;
    for (std::size_t i = 0; i < packets.count(); ++i) {
      context.keep_going();
      bytes.resize(packets.bytes(i));
      packets.read(i, 0, std::as_writable_bytes(std::span(bytes)));
      const std::optional<Codestream> found = read_main_header(bytes, format);
      refused[i] = !found || found->precision != precision_ ||
                   !has_plain_tile_parts(bytes, *found) ||
                   !decoder->decode(context, std::span(bytes).subspan(found->offset), frames, i);
    }
    pool.keep(std::move(decoder));
    for (int plane = 0; plane < format.planes() && shift_ > 0; ++plane) {
      shift_up(context, frames.plane<std::uint16_t>(plane), shift_);
    }
    context.wait();
    return refused;
  }

 private:
  int precision_;
  int shift_;
};

std::unique_ptr<DecoderSession> open_session(const VideoStream& stream) {
  // libavcodec puts fewer than 16 bits of grey or RGB into the high bits.
  const bool is_high = stream.pixel_format == "gray16le" || stream.pixel_format == "rgb48le";
  const bool is_known = is_high || stream.pixel_format == "gray" ||
                        stream.pixel_format == "rgb24" || stream.pixel_format.starts_with("yuv");
  const auto found = is_known ? read_main_header(stream.first_bytes, *stream.format) : std::nullopt;
  if (!found || (found->precision > 8) != (stream.format->bits > 8) || found->precision < 8 ||
      library() == nullptr) {
    return nullptr;
  }
  return std::make_unique<Session>(*stream.format, found->precision,
                                   is_high ? 16 - found->precision : 0);
}

#else

std::unique_ptr<DecoderSession> open_session(const VideoStream& /*stream*/) { return nullptr; }

#endif

struct Backend : DecoderBackend {
  std::optional<DecoderCost> estimate(const VideoStream& stream, int /*threads*/) const override {
    // The pixel format is not known yet, so any of the usual ones will do.
    const auto has_shape = [&](PictureFormat format) {
      format.width = stream.width;
      format.height = stream.height;
      return read_main_header(stream.first_bytes, format).has_value();
    };
    const bool is_taken = has_shape({.bits = 16}) || has_shape({0, 0, ColourModel::rgb, 16}) ||
                          has_shape({0, 0, ColourModel::ycbcr, 16, 1}) ||
                          has_shape({0, 0, ColourModel::ycbcr, 16, 1, 1});
    if (!is_taken || library() == nullptr) return std::nullopt;
    return DecoderCost{3.4e-9 * static_cast<double>(stream.packet_bytes), 0.2};
  }

  std::unique_ptr<DecoderSession> open(Feed& /*feed*/, const VideoStream& stream) const override {
    return open_session(stream);
  }
};

std::string diagnose() {
  if (library() != nullptr) return "nvJPEG2000 decodes reversible streams on a GPU";
  return "decoded by libavcodec on the CPU. To decode it on a GPU, put libnvjpeg2k.so.0, from the "
         "PyPI package nvidia-nvjpeg2k-cu13, into this plugin's folder";
}

}  // namespace

HEADRACE_PLUGIN(jpeg2000, registry) {
  registry.extend<Backend>("jpeg2000", {"jpeg2000"});
  registry.diagnose("JPEG 2000", diagnose);
}
