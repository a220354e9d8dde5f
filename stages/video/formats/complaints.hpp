#pragma once

#include <optional>
#include <string>

namespace headrace::video {

/// Catches the errors that libav logs for one demuxer or decoder, whose `opaque` must point here.
/// Some damage, such as a failed checksum or a cut-off file, shows nowhere else.
/// The rest of libav's log is dropped.
class Complaints {
 public:
  Complaints();
  Complaints(const Complaints&) = delete;
  Complaints& operator=(const Complaints&) = delete;
  ~Complaints();

  /// The first since the last call.
  std::optional<std::string> take();
};

}  // namespace headrace::video
