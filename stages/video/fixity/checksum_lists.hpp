// Reads and writes lists of checksums: those of files, as md5sum writes them, and those of frames,
// as FFmpeg's framemd5 does.
#pragma once

#include <filesystem>
#include <headrace/row_keys.hpp>
#include <headrace/video/checksums.hpp>
#include <iosfwd>
#include <string>
#include <vector>

namespace headrace::video {

struct FileChecksum {
  const char* algorithm() const { return hex.size() == 32 ? "md5" : "sha256"; }

  std::string
      name;  ///< This is the path as the list gives it, with forward slashes. It may be empty.
  std::string hex;  ///< This is in lower case.
};

struct FrameChecksum {
  Md5 md5{};
  std::uint64_t bytes = 0;
  /// These are in frames of the nominal rate.
  std::int64_t stamp = 0;
  std::int64_t duration = 1;
  std::int64_t number = 0;  ///< A list that was read counts its frames from 0.
};

/// A list holds the checksums of files, or else those of frames.
struct ChecksumList {
  std::vector<FileChecksum> files;
  std::vector<FrameChecksum> frames;
};

/// Tells the kinds apart by their content. Throws an `Error` if the file holds neither.
ChecksumList read_checksum_list(const std::filesystem::path& file);

void write_file_checksums(std::ostream& out, std::span<const FileChecksum> files);
void write_framemd5(std::ostream& out, std::span<const FrameChecksum> frames, const RowKind& kind,
                    int width, int height);

/// Appends the frames of a batch that are not stand-ins for missing ones.
void append_frames(std::vector<FrameChecksum>& frames, const FrameChecksums& batch);

}  // namespace headrace::video
