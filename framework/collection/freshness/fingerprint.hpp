// A fingerprint is what Headrace records about an input file, to tell later whether it has changed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace headrace {

/// Describes one file, or one group of files such as the slices of a volume.
struct Fingerprint {
  /// Returns whether the two have the same size and ends, as copies of one file do.
  bool resembles(const Fingerprint& other) const {
    return size == other.size && ends == other.ends;
  }
  /// Returns whether the file system shows that both are the very same file, which nobody has
  /// written to in between. Every write moves a file's change time, and no program can set that
  /// time back.
  bool is_same_file(const Fingerprint& stored) const;
  /// Returns whether the content is certainly unchanged. Tools such as `tar` and `cp -p` give
  /// different files the same time, so this requires equal checksums, or else the very same file.
  bool is_unchanged(const Fingerprint& stored) const;

  std::string path;  ///< The file's absolute path, or that of a group's folder.
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::string ends;   ///< A checksum of the first and last 64 KiB.
  std::string stamp;  ///< The inode and the change time. For a group, a checksum of its listing.
  std::int64_t changed_ns = 0;       ///< The latest change time, or 0 if a record does not give it.
  std::string checksum{};            ///< A checksum of all the content, or empty if none was made.
  bool is_group = false;             ///< This member is not stored in run.json.
  std::vector<std::string> parts{};  ///< The names of a group's files, if it has a checksum.
  /// The modification time of the run.json that held this fingerprint. It is set only if
  /// `changed_ns` is 0, as in the records of Headrace 0.1.0.
  std::int64_t recorded_ns = 0;
};

/// Names one file, or the files of a group, which are all in one folder.
struct InputFiles {
  std::vector<std::filesystem::path> paths;
  bool is_group = false;
  bool is_named_by_caller = false;  ///< If so, errors do not repeat the file's name.
};

/// Divides a group's files wherever their folder changes.
std::vector<InputFiles> groups_by_folder(const std::vector<std::filesystem::path>& files);

/// Fills in the size, the times and the stamp, and opens no file. Throws an `Error` if a file is
/// missing or is not a regular file.
Fingerprint stat_files(const InputFiles& files);

/// Fills in everything except the checksum of the whole content.
Fingerprint take_fingerprint(const InputFiles& files);

/// Reads the whole content, and fills in `checksum` and `parts`.
void add_checksum(Fingerprint& fingerprint, const InputFiles& files);

/// Takes a fingerprint, and reads the whole content only if nothing else can tell whether it is
/// that of the `stored` file, which may be null.
Fingerprint fingerprint_to_compare(const InputFiles& files, const Fingerprint* stored);

/// Returns the files that a fingerprint with a checksum was taken of.
InputFiles files_of(const Fingerprint& fingerprint);

}  // namespace headrace
