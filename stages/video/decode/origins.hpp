// Remembers which packet each decoded frame came from.
#pragma once

#include <deque>

#include "video/demux/packet_source.hpp"

namespace headrace::video {

/// What is known of a frame from its packet.
struct Origin {
  static Origin of(const Packet& packet) {
    const AVPacket& data = *packet.data;
    return {packet.number,
            data.pos,
            data.pts,
            data.dts,
            data.duration,
            packet.entry != Entry::none,
            video::is_shown(packet),
            packet.flaw,
            packet.frame,
            packet.marks,
            packet.deck_flaw};
  }

  void write(FrameStamps& stamps, std::size_t row) const {
    stamps.presentation()[row] = pts;
    stamps.decoding()[row] = dts;
    stamps.durations()[row] = duration;
    stamps.packets()[row] = packet;
    stamps.offsets()[row] = offset;
    stamps.keys()[row] = is_key ? 1 : 0;
    stamps.flaws()[row] = flaw != Flaw::none ? flaw : deck_flaw;
    stamps.marks()[row] = marks;
  }

  std::int64_t packet = 0;
  std::int64_t offset = -1;
  std::int64_t pts = no_stamp;
  std::int64_t dts = no_stamp;
  std::int64_t duration = 0;
  bool is_key = false;
  bool is_shown = true;
  Flaw flaw = Flaw::none;
  std::int64_t frame = irregular_frame;  ///< See `Packet::frame`.
  FrameMarks marks{};
  Flaw deck_flaw = Flaw::none;
};

/// Holds the `Origin` of each recent packet of one run, by tag. Damage to one packet marks all
/// packets up to the next key frame as broken.
class Origins {
 public:
  explicit Origins(std::int64_t first_tag) : first_tag_(first_tag) {}

  void add(const Packet& packet) {
    const bool restarts =
        packet.entry != Entry::none || (packet.data->flags & AV_PKT_FLAG_KEY) != 0;
    const bool inherits = !restarts && packet.flaw == Flaw::none && !origins_.empty() &&
                          origins_.back().flaw == Flaw::broken;
    origins_.push_back(Origin::of(packet));
    if (inherits) origins_.back().flaw = Flaw::broken;
    restarts_.push_back(restarts || packet.flaw == Flaw::missing);
  }

  void mark_broken(std::int64_t tag) {
    std::size_t at = index(tag);
    do {
      origins_[at++].flaw = Flaw::broken;
    } while (at < origins_.size() && !restarts_[at] && origins_[at].flaw != Flaw::broken);
  }

  /// Forgets the packets long before a frame that has come out, since a run may be a whole film.
  void forget_long_before(std::int64_t tag) {
    for (std::size_t at = index(tag); at > longest_delay; --at, ++first_tag_) {
      origins_.pop_front();
      restarts_.pop_front();
    }
  }

  /// A tag outside the packets that are held gives the first or last of them.
  const Origin& operator[](std::int64_t tag) const { return origins_[index(tag)]; }

 private:
  /// No frame is overtaken by one this many packets later. H.264 and HEVC hold back 16 frames.
  static constexpr std::size_t longest_delay = 1024;

  std::size_t index(std::int64_t tag) const {
    return clamp<std::int64_t>(tag, first_tag_, first_tag_ + std::ssize(origins_) - 1) - first_tag_;
  }

  std::int64_t first_tag_;
  std::deque<Origin> origins_;
  std::deque<bool> restarts_;
};

}  // namespace headrace::video
