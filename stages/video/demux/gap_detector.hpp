// Notices frames that the AVI and MXF demuxers have skipped without an error.
#pragma once

#include <utility>

#include "video/libav/libav.hpp"

namespace headrace::video {

class GapDetector {
 public:
  GapDetector(const AVFormatContext& format, AVStream& video)
      : demuxer_(format.iformat->name), video_(video) {}

  /// Whether frames were lost just before this packet. Call it for each of the video's packets in
  /// turn. In AVI it also corrects the packet's stamps for the lost frames.
  bool follows_lost_frames(AVPacket& packet) {
    if (demuxer_ == "avi") return follow_index(packet);
    // MXF numbers every frame, so a jump in the stamps is a gap.
    const std::int64_t earlier = std::exchange(latest_, packet.dts);
    return demuxer_ == "mxf" && earlier != AV_NOPTS_VALUE && packet.duration > 0 &&
           packet.dts >= earlier + 2 * packet.duration;
  }

 private:
  /// libav times AVI's frames by counting those that it finds, so the index shows how many it
  /// missed.
  bool follow_index(AVPacket& packet) {
    constexpr int chunk_header = 8;
    const AVIndexEntry* entry = nullptr;
    while ((entry = avformat_index_get_entry(&video_, cursor_)) != nullptr &&
           entry->pos + chunk_header < packet.pos) {
      ++cursor_;
    }
    if (entry == nullptr || entry->pos + chunk_header != packet.pos ||
        packet.dts == AV_NOPTS_VALUE) {
      return false;
    }
    const std::int64_t lost = max<std::int64_t>(entry->timestamp - packet.dts, 0);
    packet.dts += lost;
    if (packet.pts != AV_NOPTS_VALUE) packet.pts += lost;
    return lost > std::exchange(lost_, lost);
  }

  std::string_view demuxer_;
  AVStream& video_;
  std::int64_t latest_ = AV_NOPTS_VALUE;
  int cursor_ = 0;
  std::int64_t lost_ = 0;
};

}  // namespace headrace::video
