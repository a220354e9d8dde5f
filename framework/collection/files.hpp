// These file operations let results be written safely: flushing, atomic replacement and locking.
#pragma once

#include <filesystem>
#include <headrace/error.hpp>
#include <string>
#include <string_view>

#include "io/whole_file.hpp"

namespace headrace {

/// Waits until the file or folder has been written to the disk.
void flush_to_disk(const std::filesystem::path& path);

/// Replaces the file atomically, so that readers see either the old text or the new one.
void replace_file(const std::filesystem::path& file, std::string_view text);

/// Throws if the disk or the user's quota is full. It finds out by writing a test file, which it
/// leaves in `folder`, so the caller must remove that folder.
void require_space(const std::filesystem::path& folder);

/// Creates a folder in the system's temporary folder. The destructor removes it with its contents.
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

/// Holds an exclusive lock on a lock file. That file exists only while it is locked, or after a
/// crash.
class FileLock {
 public:
  /// Throws `Locked` if another process or thread holds the lock.
  explicit FileLock(std::filesystem::path file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;
};

}  // namespace headrace
