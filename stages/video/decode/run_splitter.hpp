// Cuts a film's packets at key frames into runs, which decoders can take side by side.
#pragma once

#include <headrace/queue.hpp>
#include <vector>

#include "video/demux/lookahead.hpp"

namespace headrace::video {

/// The packets of one run, on their way to its decoder.
struct PacketRun {
  bool starts_file = false;
  BoundedQueue<Packet> packets{most_run_bytes};
  bool is_cut_off = false;  ///< Set before the packets are closed.
};

/// A run that is short enough to hold at once. Its packets may still need loading.
struct WholeRun {
  bool starts_file = false;
  std::vector<Packet> packets;
  bool is_cut_off = false;
};

struct RunLength {
  std::size_t packets = 100;  ///< The fewest that are worth another decoder.
  /// Whether a decoder must be rebuilt to enter an open GOP, which calls for longer runs.
  bool rebuilds_at_open_gops = false;
};

/// It depends on the stream alone. Damage is concealed from within its own run, so equal runs give
/// equal pictures on any device and with any number of threads.
RunLength usual_run_length(const AVCodecParameters& parameters);

class RunSplitter {
 public:
  RunSplitter(Feed& feed, const PacketSource& source, Lookahead& ahead, RunLength length)
      : feed_(feed),
        source_(source),
        ahead_(ahead),
        length_(length),
        starts_file_(source.clock.skipped_frames == 0) {}

  bool has_more() { return ahead_.peek(0) != nullptr; }
  /// Judged by the first run. One that is too long to queue leaves the other decoders waiting.
  std::uint64_t expected_runs();
  /// Has the film's first packets follow its last run, so that an H.264 decoder gives its last
  /// frames without being drained, which would cost the decoder.
  void repeat_opening();

  /// The next run, as yet without packets. Hand it to a decoder, and then call `fill`.
  std::shared_ptr<PacketRun> begin_run();
  /// Pushes the run's packets and its overlap. It blocks while the decoder is behind.
  void fill(PacketRun& run);

  /// Takes the next run, unless it has more than `most_packets` or would fill the host's memory.
  std::optional<WholeRun> take_whole_run(std::size_t most_packets);

 private:
  struct Extent {
    Entry start = Entry::none;
    std::size_t packets = 0;
    std::size_t bytes = 0;

    void add(const Packet& packet) {
      if (packets++ == 0) start = packet.entry;
      bytes += packet.bytes;
    }
  };

  std::size_t weight_of(const Packet& packet) const;
  bool ends_before(const Extent& run, std::size_t index);
  void add_overlap(PacketRun& run);

  Feed& feed_;
  const PacketSource& source_;
  Lookahead& ahead_;
  RunLength length_;
  bool starts_file_;
  std::vector<Packet> opening_;  ///< The first packets of H.264, without their stamps.
};

}  // namespace headrace::video
