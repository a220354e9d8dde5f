#include "video/decode/backend_choice.hpp"

#include <algorithm>

#include "video/decode/software/software_backend.hpp"
#include "video/libav/planar_copy.hpp"

namespace headrace::video {
namespace {

/// A `VideoStream`, with the bytes that it points to.
struct StreamDescription : VideoStream {
  StreamDescription(const PacketSource& source, const Packet* packet) {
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

/// Those that the options allow on a device, best first. Software decoding is always among them.
std::vector<const Extension*> allowed_backends(const Environment& environment,
                                               const BackendChoice& choice,
                                               const PacketSource& source, Device device) {
  std::vector<const Extension*> backends = environment.find_extensions(
      DecoderBackend::extension_kind, avcodec_get_name(source.parameters->codec_id));
  std::erase_if(backends, [&](const Extension* backend) {
    if (backend->name == "software") return false;
    return choice.only_software || (backend->name == "nvdec" && !choice.allows_nvdec) ||
           !(choice.emulates || backend->as<DecoderBackend>().is_quicker_on(device));
  });
  std::ranges::stable_sort(backends, std::greater(), [](const Extension* backend) {
    return backend->as<DecoderBackend>().rank();
  });
  return backends;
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
                         Lookahead& ahead) {
  // A damaged first frame should not keep a whole film from the GPU.
  const std::size_t tries = is_intra(*source.parameters) ? 4 : 1;
  for (const Extension* backend : allowed_backends(feed, choice, source, feed.device())) {
    for (std::size_t index = 0; index == 0 || (index < tries && ahead.peek(index) != nullptr);
         ++index) {
      auto session =
          backend->as<DecoderBackend>().open(feed, StreamDescription(source, ahead.peek(index)));
      if (session) return {backend->name, std::move(session)};
    }
  }
  throw Error("no decoder takes the video");
}

Estimate estimate_decoding(const Environment& environment, const DecodeRequest& request) {
  const std::unique_ptr<PacketSource> source =
      open_packet_source(request.reel, Purpose::estimating);
  const std::optional<Packet> first = source->read();
  StreamDescription stream(*source, first ? &*first : nullptr);
  // The first frame is often black, and so no guide to the others.
  const std::vector<std::filesystem::path>& files = request.reel.files;
  const std::uint64_t packets_a_file =
      source->is_numbered ? 1 : max<std::uint64_t>(source->expected_packets(), 1);
  stream.packet_bytes =
      max<std::size_t>(stream.packet_bytes, file_size(files[files.size() / 2]) / packets_a_file);
  const double frames = frames_wanted(*source, request);
  const double pixels =
      stream.width > 0 ? stream.pixels() : static_cast<double>(stream.packet_bytes) / 4;
  const int threads = environment.threads();
  constexpr double upload_seconds_a_pixel = 0.6e-9;  // Of one core.
  Estimate estimate{{frames, frames * pixels}, -upload_seconds_a_pixel * frames * pixels / threads};
  for (const Extension* backend :
       allowed_backends(environment, request.backends, *source, Device::cuda)) {
    if (backend->name == "software") break;
    if (const auto cost = backend->as<DecoderBackend>().estimate(stream, threads)) {
      const double in_software = SoftwareBackend().estimate(stream, threads)->seconds_a_frame;
      estimate.seconds_saved = frames * (in_software - cost->seconds_a_frame);
      estimate.start_seconds = cost->start_seconds;
      estimate.wants_many_queues = cost->wants_many_queues;
      break;
    }
  }
  return estimate;
}

}  // namespace headrace::video
