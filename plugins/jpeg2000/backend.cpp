// Decodes reversible JPEG 2000 on the GPU with nvJPEG2000.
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
  /// `coded` is the format that the codestreams give, and `shift` is added to their depth.
  Session(const PictureFormat& its_format, const PictureFormat& coded, int shift)
      : coded_(coded), shift_(shift) {
    format = its_format;
    // The library decodes one frame at a time, so each hardware queue needs a thread.
    needs.threads = 32;
    // nvJPEG2000 keeps a few 32-bit copies of the one frame that it is at.
    needs.scratch_bytes = format.planes() * std::size_t{12} * format.width * format.height;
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
      const std::optional<Codestream> found = read_main_header(bytes);
      refused[i] = !found || found->format != coded_ || !has_valid_tiles(bytes, *found) ||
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
  PictureFormat coded_;
  int shift_;
};

std::unique_ptr<DecoderSession> open_session(const VideoStream& stream) {
  // libavcodec puts fewer than 16 bits of grey or RGB into the high bits.
  const bool is_high = stream.pixel_format == "gray16le" || stream.pixel_format == "rgb48le";
  const bool is_known = is_high || stream.pixel_format == "gray" ||
                        stream.pixel_format == "rgb24" || stream.pixel_format.starts_with("yuv");
  const std::optional<Codestream> found = read_main_header(stream.first_bytes);
  if (!is_known || !found || library() == nullptr) return nullptr;
  const PictureFormat& format = *stream.format;
  const PictureFormat& coded = found->format;
  const bool fits = coded.width == format.width && coded.height == format.height &&
                    coded.planes() == format.planes() &&
                    coded.chroma_shift_x == format.chroma_shift_x &&
                    coded.chroma_shift_y == format.chroma_shift_y &&
                    coded.sample_bytes() == format.sample_bytes() && coded.bits <= format.bits;
  return fits ? std::make_unique<Session>(format, coded, is_high ? 16 - coded.bits : 0) : nullptr;
}

#else

std::unique_ptr<DecoderSession> open_session(const VideoStream& /*stream*/) { return nullptr; }

#endif

struct Backend : DecoderBackend {
  std::optional<DecoderCost> estimate(const VideoStream& stream, int /*threads*/) const override {
    if (!read_main_header(stream.first_bytes) || library() == nullptr) return std::nullopt;
    return DecoderCost{1.4e-9 * static_cast<double>(stream.packet_bytes), 0.1, true};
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
