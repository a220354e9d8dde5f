// Cuts a film's packets at key frames into runs, which decoders can take side by side.
#pragma once

#include <atomic>
#include <headrace/queue.hpp>
#include <vector>

#include "video/demux/lookahead.hpp"

namespace headrace::video {

/// The packets of one run, on their way to its decoder.
struct PacketRun {
  bool starts_file = false;
  BoundedQueue<Packet> packets{most_run_bytes};
  std::atomic<std::size_t> known_length = 0;  ///< The packets found so far, without the overlap.
  bool is_cut_off = false;                    ///< It is set before `packets` is closed.
};

/// A run that is short enough to hold at once. Its packets may still need loading.
struct WholeRun {
  bool starts_file = false;
  std::vector<Packet> packets;
  bool is_cut_off = false;
};

struct RunLength {
  std::size_t packets = 100;  ///< The fewest packets that are worth another decoder.
  /// Whether a decoder must be rebuilt to enter an open GOP, which calls for longer runs.
  bool rebuilds_at_open_gops = false;
};

/// Returns a length that depends on the stream alone. Damage is concealed from within its own run,
/// so equal runs give equal pictures on any device and with any number of threads.
RunLength usual_run_length(const AVCodecParameters& parameters);

class RunSplitter {
 public:
  RunSplitter(Feed& feed, const PacketSource& source, Lookahead& lookahead, RunLength length)
      : feed_(feed),
        source_(source),
        lookahead_(lookahead),
        length_(length),
        starts_file_(source.clock.skipped_frames == 0) {}

  bool has_more() { return lookahead_.peek(0) != nullptr; }
  /// Estimates the number of runs from the length of the first. Returns 1 if that run is too long
  /// to queue, since the other decoders would then only wait.
  std::uint64_t expected_runs();
  /// Makes the film's first packets follow its last run. An H.264 decoder then gives its last
  /// frames without being drained, after which NVDEC would have to rebuild it.
  void repeat_first_packets();

  /// Returns the next run, still without packets. Hand it to a decoder, and then call `fill`.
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
  Lookahead& lookahead_;
  RunLength length_;
  bool starts_file_;
  std::vector<Packet> first_packets_;  ///< The first packets of H.264, without their stamps.
};

}  // namespace headrace::video
