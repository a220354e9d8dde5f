// Reads the packets of a run, and can go back to its start once.
#pragma once

#include <deque>
#include <headrace/context.hpp>
#include <memory>
#include <optional>

#include "video/decode/run_splitter.hpp"
#include "video/demux/packet_source.hpp"

namespace headrace::video {

/// Serves one thread, whose runs must come in the file's order. It keeps a run's latest packets in
/// memory. If the run is too long for that, `rewind` has the earlier ones read from the file again.
class RunReader {
 public:
  RunReader(Feed& feed, const ReelName& name) : feed_(feed), name_(name) {}

  /// Starts on another run. Packets are kept only if `may_rewind` is set.
  void start(PacketRun& run, bool may_rewind);
  /// Returns nothing after the run's last packet.
  std::optional<Packet> next();
  /// Makes the run's first packet the next. Only the latest packet so far may have had a flaw.
  void rewind() { is_recording_ = false; }

 private:
  void record(const Packet& packet);
  Packet read_from_file(std::int64_t number);

  Feed& feed_;
  const ReelName& name_;
  PacketRun* run_ = nullptr;
  bool is_recording_ = false;
  std::deque<Packet> kept_;
  std::size_t kept_bytes_ = 0;
  std::deque<Entry> dropped_;  ///< The `entry` of each packet of the run that precedes `kept_`.
  std::unique_ptr<PacketSource> second_source_;  ///< It is opened when it is first needed.
};

}  // namespace headrace::video
