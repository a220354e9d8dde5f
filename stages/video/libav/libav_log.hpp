#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headrace::video {

struct LogEntry {
  std::string text;
  std::optional<std::int64_t> tag;  ///< Of the packet that a decoder was at.
};

/// Catches the errors that libav logs for one demuxer or decoder, whose `opaque` must point here.
/// Some damage, such as a failed checksum or a cut-off file, shows nowhere else.
/// The rest of libav's log is dropped.
class LibavLog {
 public:
  LibavLog();
  LibavLog(const LibavLog&) = delete;
  LibavLog& operator=(const LibavLog&) = delete;
  ~LibavLog();

  /// Since the last call: the first for each packet.
  std::vector<LogEntry> take();
  /// Whether the decoder has logged that it concealed damage, since the last call.
  bool take_concealment();
};

/// The width and height that libav last found too large on this thread, or zeros.
std::array<std::int64_t, 2> take_refused_size();

}  // namespace headrace::video
