// A decoder back end as an outside plugin would write one. It gives black pictures. If a call has
// an even number of packets, it refuses the last.
#include <csignal>
#include <headrace/headrace.hpp>
#include <headrace/video/decoder_backend.hpp>
using namespace headrace;
using namespace headrace::video;

namespace {

struct BlackDecoder : BatchDecoder {
  explicit BlackDecoder(const PictureFormat& its_format) { format = its_format; }

  std::vector<std::uint8_t> decode(Context& context, const Packets& packets,
                                   Frames& frames) const override {
    for (int plane = 0; plane < format.planes(); ++plane) {
      fill<std::uint8_t>(context, frames.plane<std::uint8_t>(plane), plane == 0 ? 16 : 128);
    }
    context.wait();
    std::vector<std::uint8_t> refused(packets.count());
    refused.back() = packets.count() % 2 == 0 ? 1 : 0;
    return refused;
  }
};

struct BlackBackend : DecoderBackend {
  bool is_quicker_on(Device /*device*/) const override { return true; }

  std::optional<DecoderCost> estimate(const VideoStream& stream, int /*threads*/) const override {
    if (stream.width == 48) static_cast<void>(std::raise(SIGSEGV));
    return DecoderCost();
  }

  std::unique_ptr<DecoderSession> open(Feed& /*feed*/, const VideoStream& stream) const override {
    return std::make_unique<BlackDecoder>(*stream.format);
  }
};

}  // namespace

HEADRACE_PLUGIN(faults, registry) { registry.extend<BlackBackend>("black", {"y41p"}); }
