#pragma once

#include <deque>
#include <headrace/context.hpp>

#include "video/demux/entry_points.hpp"
#include "video/demux/opening.hpp"
#include "video/moment.hpp"

namespace headrace::video {

/// More than the frames that lead a key frame and those that a decoder holds back, together.
inline constexpr std::int64_t overlap_packets = 64;
/// What may wait in memory for one decoder.
inline constexpr std::size_t most_run_bytes = 64U << 20U;

/// The packets that have been read and judged, but not yet given to a decoder.
class Lookahead {
 public:
  Lookahead(Feed& feed, PacketSource& reel)
      : feed_(feed), reel_(reel), entry_points_(*reel.parameters) {}

  /// Passes over what lies well before `start`, as far as frames can be counted without decoding
  /// them, and notes that in the reel's clock. The reel will seem to end a little after `end`.
  void narrow(const Opening& opening, Moment start, Moment end);

  /// Null past the reel's end.
  const Packet* peek(std::size_t index);
  Packet take();

  int x264_build();
  /// Whether a run may start at a packet. An H.264 decoder that is drained just after it has
  /// entered an open GOP gives no frames.
  bool can_enter(std::size_t index) {
    const Entry entry = peek(index)->entry;
    return entry == Entry::open ? packets_.size() > index + overlap_packets / 2
                                : entry != Entry::none;
  }

  /// Whether all so far is one undamaged stream, with the headers that the file started with.
  bool is_plain() const { return is_regular_ && !entry_points_.have_headers_changed(); }

  /// Ask at the end.
  bool is_cut_off() const { return is_cut_off_; }

 private:
  bool read(std::size_t count);
  void inspect(Packet& packet, bool follows_damage);
  void keep_clear_of_joints();

  /// Whether a packet, which is about frame `frame`, is at least `margins` after the moment.
  std::optional<bool> is_past(const Packet& packet, std::int64_t frame, Moment moment,
                              int margins) const;
  /// The packets after a key frame that are shown before it. Nothing if the stamps do not say.
  std::optional<std::size_t> leading_frames(std::size_t key);
  void skip_to(Moment start);

  Feed& feed_;
  PacketSource& reel_;
  EntryPoints entry_points_;
  std::deque<Packet> packets_;
  std::int64_t since_joint_ = overlap_packets;
  Opening opening_;
  Moment end_{HUGE_VAL};
  std::int64_t shown_ = 0;
  std::int64_t latest_dts_ = no_stamp;
  bool is_regular_ = true;  ///< So far nothing is damaged, joined or out of order.
  bool clock_jumped_ = false;
  bool ended_ = false;
  bool is_cut_off_ = false;
};

}  // namespace headrace::video
