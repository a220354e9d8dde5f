// Collects the errors that libav logs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headrace::video {

struct LogEntry {
  std::string text;
  std::optional<std::int64_t> tag;  ///< The tag of the packet that was being decoded, if known.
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

  /// Returns the errors since the last call, but only the first for each packet.
  std::vector<LogEntry> take();
  /// Whether the decoder has logged that it concealed damage, since the last call.
  bool take_concealment();
};

/// Returns the width and height that libav last found too large on this thread, or zeros, and
/// forgets them.
std::array<std::int64_t, 2> take_refused_size();

}  // namespace headrace::video
