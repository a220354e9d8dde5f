// Notices a file that ends before its header says that it does.
#pragma once

#include "video/libav/libav.hpp"

namespace headrace::video {

/// Compares the length in a file's header with the packets that it holds. Most demuxers report no
/// error for a file that is cut between two packets.
class DeclaredLength {
 public:
  DeclaredLength(const AVFormatContext& format, AVStream& video, std::int64_t file_size);

  /// Whether the declared length covers all streams together, so that none may be discarded.
  bool needs_all_streams() const { return all_streams_; }
  void note(const AVPacket& packet, const AVStream& stream);
  /// Whether the packets end before the declared length. Call it after the last packet.
  bool falls_short() const;

 private:
  const AVFormatContext& format_;
  AVStream& video_;
  std::int64_t file_size_;
  bool all_streams_ = false;
  double declared_ = 0;  ///< This and the next two are in seconds.
  double reached_ = 0;
  double longest_step_ = 0;
  std::int64_t bytes_reached_ = 0;
  std::int64_t latest_offset_ = -1;
  bool has_index_ = false;
};

}  // namespace headrace::video
