#pragma once

#include "video/libav/libav.hpp"

namespace headrace::video {

/// Compares what a file's header promises with the packets that it holds. To most demuxers, a file
/// that is cut between two packets simply ends there.
class DeclaredLength {
 public:
  DeclaredLength(const AVFormatContext& format, AVStream& video, std::int64_t file_size);

  /// Whether the promise is for all streams together, so that none may be skipped.
  bool needs_all_streams() const { return all_streams_; }
  void note(const AVPacket& packet, const AVStream& stream);
  /// Ask after the last packet.
  bool falls_short() const;

 private:
  const AVFormatContext& format_;
  AVStream& video_;
  std::int64_t file_size_;
  bool all_streams_ = false;
  double declared_ = 0;  ///< Seconds, as are the next two.
  double reached_ = 0;
  double longest_step_ = 0;
  std::int64_t bytes_reached_ = 0;
  std::int64_t latest_offset_ = -1;
  bool has_index_ = false;
};

}  // namespace headrace::video
