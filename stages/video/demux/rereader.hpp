#pragma once

#include <utility>

#include "video/demux/packet_source.hpp"

namespace headrace::video {

/// Reads a reel a second time, forwards, skipping to the frames that the first time's stamps name.
class Rereader {
 public:
  Rereader(ReelName name, const FrameStamps& stamps)
      : name_(std::move(name)),
        stamps_(stamps),
        first_(open_packet_source(name_)),
        reel_(first_.get()) {}

  /// Safe on any thread.
  const PacketSource& reel() const { return *first_; }

  /// The row that a decoder must start at to give `row`.
  std::size_t key_before(std::size_t row) const {
    while (row > 0 && stamps_.keys()[row] == 0) --row;
    return row;
  }

  /// Makes the packet of a row from `key_before` the next. It must not have been read yet.
  void skip_to(std::size_t key) {
    if (stamps_.keys()[key] == 0) return;  // The reel's start.
    const std::int64_t number = stamps_.packets()[key];
    const auto is_early = [&] { return peek() != nullptr && peek()->number < number; };
    if (is_early() && !second_ && reel_->is_worth_seeking(stamps_.offsets()[key])) {
      const std::int64_t pts = stamps_.presentation()[key];
      next_ = reel_->seek(number, stamps_.offsets()[key],
                          pts != no_stamp ? pts : stamps_.decoding()[key]);
      if (!next_) reel_ = (second_ = open_packet_source(name_)).get();
    }
    while (is_early()) next_.reset();
  }

  /// The next packet, unless its number is above `last`. It may still need loading.
  std::optional<Packet> read(std::int64_t last = INT64_MAX) {
    return peek() != nullptr && peek()->number <= last ? std::exchange(next_, std::nullopt)
                                                       : std::nullopt;
  }

 private:
  const Packet* peek() {
    if (!next_) next_ = reel_->read();
    return next_ ? &*next_ : nullptr;
  }

  ReelName name_;
  const FrameStamps& stamps_;
  std::unique_ptr<PacketSource> first_;
  std::unique_ptr<PacketSource> second_;  ///< Read from the start, once a seek has missed.
  PacketSource* reel_;
  std::optional<Packet> next_;
};

}  // namespace headrace::video
