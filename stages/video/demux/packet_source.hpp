#pragma once

#include <optional>
#include <span>

#include "video/demux/media_file.hpp"
#include "video/demux/reel_name.hpp"
#include "video/libav/libav.hpp"

namespace headrace::video {

/// Throws if the width or the height is above `longest_side`.
void require_sides(const std::array<std::int64_t, 2>& size);

/// Whether a decoder that starts at a packet gives the frames that one which read on would.
enum class Entry : std::uint8_t {
  none,
  clean,  ///< It gives every frame from this packet on.
  open,   ///< From this packet's frame on; some that follow in the file show earlier, and it loses
          ///< those.
  joint,  ///< No, and nor does one that starts at an open GOP nearby: two streams meet here.
};

struct Packet {
  Packet copy() const {
    return {PacketHandle(allocated(av_packet_clone(data.get()))),
            number,
            bytes,
            flaw,
            entry,
            is_overlap,
            rest_offset};
  }
  /// The packet's time: when it is shown, if the file says.
  std::int64_t stamp() const { return data->pts != no_stamp ? data->pts : data->dts; }

  PacketHandle data;
  std::int64_t number = 0;
  /// The packet's whole size. Until it is loaded, `data` may hold only the first of its bytes.
  std::size_t bytes = 0;
  Flaw flaw = Flaw::none;
  Entry entry = Entry::none;
  bool is_overlap = false;
  std::int64_t rest_offset = 0;  ///< Where in the file the bytes that `data` lacks begin.
};

inline bool is_shown(const Packet& packet) {
  return (packet.data->flags & AV_PKT_FLAG_DISCARD) == 0;
}

inline AVRational rational_of(Ratio ratio) {
  return {static_cast<int>(ratio.numerator), static_cast<int>(ratio.denominator)};
}

/// The packets of a film, from a video file or from numbered frames.
class PacketSource {
 public:
  PacketSource() = default;
  PacketSource(const PacketSource&) = delete;
  PacketSource& operator=(const PacketSource&) = delete;
  virtual ~PacketSource() = default;

  /// Nothing at the end. Throws if the disk fails, or if the file turns out to be a still picture.
  virtual std::optional<Packet> read() = 0;
  /// Fetches a packet's bytes, if `read` has left that to the decoders' threads. Safe on any
  /// thread.
  void load(Packet& packet) const;
  /// Copies some of a packet's bytes, from memory or from the disk. Safe on any thread.
  void read_bytes(const Packet& packet, std::size_t offset, std::span<std::byte> to) const;
  /// Reads a packet further on, where an earlier pass found it, by seeking. If that gives nothing,
  /// the reel is of no more use.
  virtual std::optional<Packet> seek(std::int64_t number, std::int64_t offset,
                                     std::int64_t stamp) = 0;
  virtual bool is_worth_seeking(std::int64_t offset) const = 0;
  /// What was wrong with the reel's structure since the last call.
  virtual std::optional<std::string> take_damage() = 0;
  virtual std::uint64_t expected_packets() const = 0;

  /// A software decoder holds a few packets, frames and batches, at up to six bytes a pixel.
  std::size_t decoder_bytes() const {
    return std::size_t{48} * max(parameters->width * parameters->height, 1);
  }

  /// How many of them fit into half of `memory`.
  std::size_t decoders_within(std::uint64_t memory) const {
    return max<std::size_t>(memory / 2 / decoder_bytes(), 1);
  }

  /// For messages: a packet's time, as H:MM:SS. Safe on any thread.
  std::string time_of(std::int64_t stamp) const;

  // These stand as they did before any packet was read, so that other threads may look.
  const ParametersHandle parameters{allocated(avcodec_parameters_alloc())};
  Clock clock;
  std::int64_t start = 0;    ///< About the first frame's stamp.
  bool is_numbered = false;  ///< Each packet is one frame, and `expected_packets` is exact.
  bool rate_is_guessed = false;
  std::string demuxer;
  /// Of a pixel, if the container overrules the codec.
  AVRational aspect{0, 1};
  std::optional<DisplayMatrix> orientation;

 private:
  /// Reads bytes that `data` lacks. `offset` counts from the first of those.
  virtual void read_rest(const Packet& packet, std::size_t offset,
                         std::span<std::byte> to) const = 0;
};

/// Throws, with the cause, if there is no video that can be decoded.
std::unique_ptr<PacketSource> open_packet_source(const ReelName& name,
                                                 Purpose purpose = Purpose::any);

/// Whether each packet holds one picture that is shown at once, in a codec with no reordering.
bool is_intra(const AVCodecParameters& parameters);

}  // namespace headrace::video
