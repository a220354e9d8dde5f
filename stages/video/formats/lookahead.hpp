#pragma once

#include <deque>
#include <headrace/context.hpp>

#include "video/formats/container.hpp"
#include "video/formats/entry_points.hpp"

namespace headrace::video {

/// More than the frames that lead a key frame and those that a decoder holds back, together.
inline constexpr std::int64_t overlap_packets = 64;

struct Packet {
  PacketHandle data;
  Entry entry = Entry::none;
  bool is_overlap = false;
};

/// The packets that have been read and judged, but not yet dealt.
class Lookahead {
 public:
  Lookahead(Feed& feed, Container& container)
      : feed_(feed), container_(container), entry_points_(container.parameters()) {}

  /// Null past the file's end.
  const Packet* peek(std::size_t index) {
    if (!read(index + 1)) return nullptr;
    if (packets_[index].entry == Entry::open) {
      read(index + 1 + overlap_packets);  // A joint may follow.
    }
    return &packets_[index];
  }

  Packet take() {
    Packet packet = std::move(packets_.front());
    packets_.pop_front();
    return packet;
  }

  int x264_build() {
    read(1);
    return entry_points_.x264_build();
  }

 private:
  bool read(std::size_t count) {
    while (packets_.size() < count) {
      feed_.check_cancelled();
      PacketHandle data = container_.read();
      if (const auto damage = container_.take_damage()) {
        feed_.damaged("damaged_file", "the file is damaged: " + *damage, 1);
      }
      feed_.expect(container_.expected_packets());
      if (!data) return false;
      const Entry entry = entry_points_.judge(*data);
      packets_.push_back({std::move(data), entry});
      keep_clear_of_joints();
    }
    return true;
  }

  /// Closes the open entries within an overlap of a joint, on either side of it.
  void keep_clear_of_joints() {
    since_joint_ = packets_.back().entry == Entry::joint ? 0 : since_joint_ + 1;
    if (since_joint_ > overlap_packets) return;
    const std::size_t near =
        since_joint_ == 0 ? min<std::size_t>(overlap_packets + 1, packets_.size()) : 1;
    for (std::size_t i = packets_.size() - near; i < packets_.size(); ++i) {
      if (packets_[i].entry != Entry::clean) packets_[i].entry = Entry::none;
    }
  }

  Feed& feed_;
  Container& container_;
  EntryPoints entry_points_;
  std::deque<Packet> packets_;
  std::int64_t since_joint_ = overlap_packets;
};

}  // namespace headrace::video
