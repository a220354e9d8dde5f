// Reads a film's packets a second time.
#pragma once

#include <utility>

#include "video/demux/packet_source.hpp"

namespace headrace::video {

/// It reads only forwards, and skips to frames by the stamps that the first pass recorded.
class Rereader {
 public:
  Rereader(ReelName name, const FrameStamps& stamps)
      : name_(std::move(name)),
        stamps_(stamps),
        first_(open_packet_source(name_)),
        source_(first_.get()) {}

  /// Any thread may call this.
  const PacketSource& reel() const { return *first_; }

  /// Returns the row that a decoder must start at to give `row`.
  std::size_t key_before(std::size_t row) const {
    while (row > 0 && stamps_.keys()[row] == 0) --row;
    return row;
  }

  /// Skips to the packet of a row that `key_before` returned. That packet must not have been read
  /// yet.
  void skip_to(std::size_t key) {
    if (stamps_.keys()[key] == 0) return;  // The film starts here, without a key frame.
    const std::int64_t number = stamps_.packets()[key];
    const auto is_early = [&] { return peek() != nullptr && peek()->number < number; };
    if (is_early() && !second_ && source_->is_worth_seeking(stamps_.offsets()[key])) {
      const std::int64_t pts = stamps_.presentation()[key];
      next_ = source_->seek(number, stamps_.offsets()[key],
                            pts != no_stamp ? pts : stamps_.decoding()[key]);
      if (!next_) source_ = (second_ = open_packet_source(name_)).get();
    }
    while (is_early()) next_.reset();
  }

  /// Returns the next packet, unless its number is above `last`. It may still need loading.
  std::optional<Packet> read(std::int64_t last = INT64_MAX) {
    return peek() != nullptr && peek()->number <= last ? std::exchange(next_, std::nullopt)
                                                       : std::nullopt;
  }

 private:
  const Packet* peek() {
    if (!next_) next_ = source_->read();
    return next_ ? &*next_ : nullptr;
  }

  ReelName name_;
  const FrameStamps& stamps_;
  std::unique_ptr<PacketSource> first_;
  /// If a seek misses, this source reads the film from its start.
  std::unique_ptr<PacketSource> second_;
  PacketSource* source_;
  std::optional<Packet> next_;
};

}  // namespace headrace::video
