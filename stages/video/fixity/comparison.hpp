// Compares a master's checksums with those of a list, and says what differs.
#pragma once

#include "video/fixity/checksum_lists.hpp"

namespace headrace::video {

struct Comparison {
  enum class Verdict : std::uint8_t { same, different, incomparable };

  Verdict verdict = Verdict::same;
  std::string summary;
  /// Each span is the first and the last of some consecutive frames that differ.
  std::vector<std::array<std::int64_t, 2>> frames{};
  std::vector<std::string> files{};  ///< These files differ or are missing.
};

/// If `found` is only a part of the film, each of its frames is compared with the listed frame of
/// that number.
Comparison compare_frames(std::span<const FrameChecksum> found,
                          std::span<const FrameChecksum> listed, bool is_whole);

/// Compares each listed file with the file that was found under its name, with its algorithm.
Comparison compare_files(std::span<const FileChecksum> found, std::span<const FileChecksum> listed);

/// Names the files that were found but are not listed, or returns "" if there are none.
std::string describe_unlisted(std::span<const FileChecksum> found,
                              std::span<const FileChecksum> listed);

}  // namespace headrace::video
