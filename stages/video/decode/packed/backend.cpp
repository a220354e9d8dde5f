// Unpacks uncompressed frames on the device: v210, UYVY, YUYV and DPX.
#include <array>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>

#include "video/decode/packed/packing.hpp"
#include "video/decode/reading_speed.hpp"

using namespace headrace;

namespace {
namespace packed_backend {

using namespace video;
using namespace video::packed;

/// Describes a packet by its first bytes and its size.
using Describe =
    std::function<std::optional<PackedFrame>(std::span<const std::uint8_t>, std::size_t)>;

/// Returns an empty function for a stream that is left to libavcodec.
Describe describer_of(const VideoStream& stream) {
  if (stream.codec == "dpx") return describe_dpx;
  const int width = stream.width;
  const int height = stream.height;
  if (min(width, height) < 1) return {};
  // Other tags stand for variants with a header, with signed chroma or with the rows upside down.
  const auto has_tag = [&](std::initializer_list<std::string_view> tags) {
    return std::ranges::count(tags, stream.codec_tag) > 0;
  };
  if (stream.codec == "v210" && has_tag({"", "v210", "V210"})) {
    return [=](auto /*header*/, std::size_t size) { return describe_v210(width, height, size); };
  }
  const bool is_luma_first = stream.pixel_format == "yuyv422";
  const std::string_view extradata(reinterpret_cast<const char*>(stream.extradata.data()),
                                   stream.extradata.size());
  const bool has_plain_tag = is_luma_first ? has_tag({"", "yuvs", "YUY2", "YUYV"})
                                           : stream.pixel_format == "uyvy422" &&
                                                 has_tag({"", "2vuy", "2Vuy", "UYVY", "HDYC"});
  const int depth = stream.coded_bits;
  if (stream.codec == "rawvideo" && has_plain_tag &&
      extradata.find("BottomUp") == std::string_view::npos && (depth <= 8 || depth >= 16)) {
    return [=](auto /*header*/, std::size_t size) {
      return describe_8_bit_422(width, height, is_luma_first, size);
    };
  }
  return {};
}

/// A thread takes a few neighbouring samples, so that it finds its row once for all of them.
template <class Sample>
void unpack(Context& context, std::span<const DevicePacket> packets,
            std::span<const Packing> packings, Frames& frames) {
  constexpr int group = 4;
  const PictureFormat format = frames.format;
  for (int plane = 0; plane < format.planes(); ++plane) {
    const int width = format.plane_width(plane);
    const std::uint32_t groups = divide_up(width, group);
    Sample* all = frames.plane<Sample>(plane).data();
    for_each(context, frames.count * format.height * groups, [=] HEADRACE_ANYWHERE(std::size_t i) {
      const auto row = static_cast<std::uint32_t>(i / groups);
      const std::uint32_t frame = row / format.height;
      const Packing packing = packings[frame];
      if (packing.samples_a_pixel == 0) return;
      const int first = static_cast<int>(i % groups) * group;
      for (int x = first; x < headrace::min(first + group, width); ++x) {
        all[std::size_t{row} * width + x] = static_cast<Sample>(packing.sample(
            packets[frame].data, format.bits, plane, x, static_cast<int>(row % format.height)));
      }
    });
  }
}

class Session final : public BatchDecoder {
 public:
  Session(const PictureFormat& its_format, Describe describe, bool has_headers, int threads)
      : describe_(std::move(describe)), header_bytes_(has_headers ? dpx_header_bytes : 0) {
    format = its_format;
    needs.threads = reading_threads(threads);
  }

  std::vector<std::uint8_t> decode(Context& context, const Packets& packets,
                                   Frames& frames) const override {
    std::vector<Packing> packings(packets.count());
    std::vector<std::uint8_t> refused(packets.count());
    for (std::size_t i = 0; i < packets.count(); ++i) {
      std::vector<std::uint8_t> header(min(header_bytes_, packets.bytes(i)));
      packets.read(i, 0, std::as_writable_bytes(std::span(header)));
      const std::optional<PackedFrame> frame = describe_(header, packets.bytes(i));
      refused[i] = frame && frame->format == format ? 0 : 1;
      if (refused[i] == 0) packings[i] = frame->packing;
    }
    const std::span<const DevicePacket> uploaded = upload_packets(context, packets);
    (format.bits > 8
         ? unpack<std::uint16_t>
         : unpack<std::uint8_t>)(context, uploaded, context.upload<Packing>(packings), frames);
    context.wait();
    return refused;
  }

 private:
  Describe describe_;
  std::size_t header_bytes_;
};

std::optional<PackedFrame> first_frame_of(const VideoStream& stream) {
  const Describe describe = describer_of(stream);
  return describe ? describe(stream.first_bytes, stream.packet_bytes) : std::nullopt;
}

struct Backend : DecoderBackend {
  std::optional<DecoderCost> estimate(const VideoStream& stream, int threads) const override {
    if (!first_frame_of(stream)) return std::nullopt;
    return DecoderCost{reading_seconds(stream, threads)};
  }

  std::unique_ptr<DecoderSession> open(Feed& feed, const VideoStream& stream) const override {
    const std::optional<PackedFrame> frame = first_frame_of(stream);
    if (!frame) return nullptr;
    return std::make_unique<Session>(frame->format, describer_of(stream), stream.codec == "dpx",
                                     feed.threads());
  }
};

}  // namespace packed_backend
}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.extend<packed_backend::Backend>("packed", {"dpx", "rawvideo", "v210"});
}
