// The few file operations that results rest on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <headrace/error.hpp>
#include <string>
#include <string_view>

#include "io/whole_file.hpp"

namespace headrace {

std::string checksum_of_text(std::string_view text);
std::string checksum_of_file(const std::filesystem::path& file,
                             std::uint64_t most_bytes = UINT64_MAX);

inline constexpr std::uint64_t end_bytes = 64U << 10U;
/// Returns a checksum of the file's first and last `end_bytes`, which is cheap for any size.
std::string checksum_of_ends(const std::filesystem::path& file, std::uint64_t size);

/// Whether `whole` begins with all the bytes of `part`.
bool is_prefix_of(const std::filesystem::path& part, const std::filesystem::path& whole);

/// Returns when the file or folder is on the disk.
void flush_to_disk(const std::filesystem::path& path);

/// Readers see the old text or the new.
void replace_file(const std::filesystem::path& file, std::string_view text);

/// Throws if the disk or the user's quota is full. It tries, in a folder that will be removed.
void require_space(const std::filesystem::path& folder);

/// A new folder in the system's place for those, which goes with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

class Locked : public Error {
 public:
  Locked() : Error("another run is writing this result") {}
};

/// An exclusive lock, by way of a file that exists only while it is held or after a crash.
class FileLock {
 public:
  /// Throws `Locked` if another has it.
  explicit FileLock(std::filesystem::path file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;
};

}  // namespace headrace
