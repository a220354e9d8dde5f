#include "video/decode/backend_choice.hpp"

#include <algorithm>

#include "video/decode/nvdec/nvdec_backend.hpp"
#include "video/decode/software/software_backend.hpp"
#include "video/fixity/frame_hasher.hpp"
#include "video/libav/packet_parser.hpp"
#include "video/libav/planar_copy.hpp"

namespace headrace::video {
namespace {

/// A damaged first frame should not keep a whole film from the GPU, so back ends are shown several.
constexpr std::size_t key_frames_to_try = 3;

/// Holds the first few key frames of an intra-only film, which a `BatchDecoder` might take. For any
/// other film it holds the first packet.
struct FirstPackets {
  /// `next` gives each packet in turn, and null after the last. The packets must not move in memory
  /// while this object is in use.
  FirstPackets(const PacketSource& source, const std::function<const Packet*()>& next) {
    constexpr std::size_t most_packets = 1000;
    const std::size_t wanted = is_intra(*source.parameters) ? key_frames_to_try : 1;
    std::size_t held = 0;
    std::size_t since_key = 0;
    for (std::size_t count = 0;
         count < most_packets && held < most_run_bytes && keys.size() < wanted; ++count) {
      const Packet* packet = next();
      if (packet == nullptr) break;
      if (keys.empty() || (packet->data->flags & AV_PKT_FLAG_KEY) != 0) {
        keys.push_back(packet);
        since_key = 0;
      }
      since_key += packet->flaw == Flaw::missing ? 0 : 1;
      gop_frames = max(gop_frames, since_key);
      held += packet->data->size;
    }
    if (keys.empty()) keys.push_back(nullptr);
  }

  std::vector<const Packet*> keys;
  std::size_t gop_frames = 1;
};

/// A `VideoStream`, with the bytes that it points to.
struct StreamDescription : VideoStream {
  StreamDescription(const PacketSource& source, const FirstPackets& first, const Packet* packet) {
    gop_frames = first.gop_frames;
    parameters = source.parameters.get();
    codec = avcodec_get_name(parameters->codec_id);
    for (std::uint32_t tag = parameters->codec_tag; tag != 0; tag >>= 8U) {
      codec_tag += static_cast<char>(tag);
    }
    width = parameters->width;
    height = parameters->height;
    coded_bits = parameters->bits_per_coded_sample;
    const auto layout = static_cast<AVPixelFormat>(parameters->format);
    if (const char* name = av_get_pix_fmt_name(layout)) {
      pixel_format = name;
      format = planar_format(layout, width, height);
    }
    extradata = std::span(parameters->extradata, parameters->extradata_size);
    if (packet == nullptr) return;
    packet_bytes = packet->bytes;
    held.resize(min<std::size_t>(packet->bytes, 4096));
    source.read_bytes(*packet, 0, std::as_writable_bytes(std::span(held)));
    first_bytes = held;
  }

  std::vector<std::uint8_t> held;
};

template <class Backend>
bool is_backend(const Extension& extension) {
  return dynamic_cast<const Backend*>(&extension.as<DecoderBackend>()) != nullptr;
}

/// Returns the back ends that the options allow on a device, best first. Software decoding is
/// always among them.
std::vector<const Extension*> allowed_backends(const Environment& environment,
                                               const BackendChoice& choice,
                                               const PacketSource& source, Device device) {
  std::vector<const Extension*> backends = environment.find_extensions(
      DecoderBackend::extension_kind, avcodec_get_name(source.parameters->codec_id));
  std::erase_if(backends, [&](const Extension* backend) {
    if (is_backend<SoftwareBackend>(*backend)) return false;
    const bool is_ruled_out = is_backend<NvdecBackend>(*backend) && !choice.allows_nvdec;
    return choice.only_software || is_ruled_out ||
           !(choice.emulates || backend->as<DecoderBackend>().is_quicker_on(device));
  });
  std::ranges::stable_sort(backends, std::greater(), [](const Extension* backend) {
    return backend->as<DecoderBackend>().rank();
  });
  return backends;
}

/// Returns whether the session's frames hold all that the stage was asked for.
bool gives_enough(const DecoderSession& session, const BackendChoice& choice,
                  const PacketSource& source) {
  const auto* batch = dynamic_cast<const BatchDecoder*>(&session);
  if (batch == nullptr || !(choice.keeps_alpha || choice.hashes)) return true;
  const auto layout = static_cast<AVPixelFormat>(source.parameters->format);
  if (layout != AV_PIX_FMT_NONE ? has_alpha(layout) : batch->drops_alpha) return false;
  return !choice.hashes || stored_layout(layout, batch->format).has_value();
}

/// An estimate decodes no H.264, so its format comes from the first packet that has a sequence
/// parameter set. A recording that starts within a GOP has none at first.
void parse_h264_format(const std::deque<Packet>& packets, AVCodecParameters& parameters) {
  PacketParser parser(parameters);
  for (const Packet& packet : packets) {
    const AVCodecParserContext& parsed = parser.parse(*packet.data);
    if (parsed.format == AV_PIX_FMT_NONE) continue;
    parameters.format = parsed.format;
    parameters.width = parsed.width;
    parameters.height = parsed.height;
    parameters.profile = parser.profile();
    return;
  }
}

double frames_wanted(const PacketSource& source, const DecodeRequest& request) {
  const auto frame_at = [&](Moment moment) {
    const double rate =
        source.clock.frame_rate.numerator > 0 ? source.clock.frame_rate.value() : 24;
    return min(moment.amount * (moment.in_frames ? 1 : rate),
               static_cast<double>(source.expected_packets()));
  };
  return max(frame_at(request.end) - frame_at(request.start), 1.0);
}

}  // namespace

OpenBackend open_backend(Feed& feed, const BackendChoice& choice, const PacketSource& source,
                         Lookahead& lookahead) {
  std::size_t index = 0;
  const FirstPackets first(source, [&] { return lookahead.peek(index++); });
  for (const Extension* backend : allowed_backends(feed, choice, source, feed.device())) {
    for (const Packet* key : first.keys) {
      auto session =
          backend->as<DecoderBackend>().open(feed, StreamDescription(source, first, key));
      if (session && gives_enough(*session, choice, source)) {
        return {backend->name, std::move(session)};
      }
    }
  }
  throw Error("no decoder takes the video");
}

Estimate estimate_decoding(const Environment& environment, const DecodeRequest& request) {
  const std::unique_ptr<PacketSource> source =
      open_packet_source(request.reel, Purpose::estimating);
  std::deque<Packet> packets;
  const auto next = [&]() -> const Packet* {
    std::optional<Packet> packet = source->read();
    return packet ? &packets.emplace_back(std::move(*packet)) : nullptr;
  };
  const FirstPackets first(*source, next);
  // Where the file does not give its length, it is estimated from the packets that have been read.
  constexpr std::size_t enough_packets = 50;
  while (!is_intra(*source->parameters) && packets.size() < enough_packets && next() != nullptr) {
  }
  if (source->parameters->codec_id == AV_CODEC_ID_H264) {
    parse_h264_format(packets, *source->parameters);
  }
  // The first frames are often black, and so no guide to the others.
  const std::vector<std::filesystem::path>& files = request.reel.files;
  const std::uint64_t packets_a_file =
      source->is_numbered ? 1 : max<std::uint64_t>(source->expected_packets(), 1);
  const std::size_t usual_bytes = file_size(files[files.size() / 2]) / packets_a_file;
  const double frames = frames_wanted(*source, request);
  const int width = source->parameters->width;
  const double pixels = width > 0 ? static_cast<double>(width) * source->parameters->height
                                  : static_cast<double>(usual_bytes) / 4;
  const Workload workload{frames, frames * pixels};
  const int threads = environment.threads();
  for (const Extension* backend :
       allowed_backends(environment, request.backends, *source, Device::cuda)) {
    if (is_backend<SoftwareBackend>(*backend)) break;
    for (const Packet* key : first.keys) {
      StreamDescription stream(*source, first, key);
      stream.packet_bytes = max(stream.packet_bytes, usual_bytes);
      if (const auto cost = backend->as<DecoderBackend>().estimate(stream, threads)) {
        const double in_software = SoftwareBackend().estimate(stream, threads)->seconds_a_frame;
        return {workload, frames * (in_software - cost->seconds_a_frame), cost->start_seconds,
                cost->wants_many_queues};
      }
    }
  }
  constexpr double upload_seconds_a_pixel = 0.6e-9;  // This is one core's time.
  return {workload, -upload_seconds_a_pixel * workload.elements / threads};
}

}  // namespace headrace::video
