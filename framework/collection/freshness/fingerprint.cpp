#include "collection/freshness/fingerprint.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <headrace/error.hpp>
#include <utility>

#include "collection/checksum.hpp"
#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

std::int64_t nanoseconds(const timespec& time) {
  return static_cast<std::int64_t>(1'000'000'000ULL * time.tv_sec + time.tv_nsec);
}

Fingerprint stat_file(const fs::path& file, bool is_named_by_caller) {
  const auto refuse = [&](const std::string& cause) {
    return Error(is_named_by_caller ? cause : fmt::format("{}: {}", file.string(), cause));
  };
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) {
    throw refuse(errno == ENOENT ? "no such file" : std::generic_category().message(errno));
  }
  if (S_ISDIR(status.st_mode)) throw refuse("a folder with no file directly in it");
  if (!S_ISREG(status.st_mode)) throw refuse("not a regular file");
  return {.path = "",
          .size = static_cast<std::uint64_t>(status.st_size),
          .modified_ns = nanoseconds(status.st_mtim),
          .ends = "",
          .stamp = fmt::format("{}:{}", status.st_ino, nanoseconds(status.st_ctim)),
          .changed_ns = nanoseconds(status.st_ctim)};
}

/// A group has one fingerprint, since it may be 100,000 files. `listing` gets each file's name,
/// size and time.
Fingerprint stat_group(const std::vector<fs::path>& files, std::string& listing) {
  Fingerprint group;
  group.is_group = true;
  for (const fs::path& file : files) {
    const Fingerprint part = stat_file(file, false);
    if (group.stamp.empty()) group.stamp = part.stamp;
    group.size += part.size;
    group.modified_ns = max(group.modified_ns, part.modified_ns);
    group.changed_ns = max(group.changed_ns, part.changed_ns);
    // A symbolic link can be pointed at an older file, which changes only the link's own time.
    if (struct stat link{}; lstat(file.c_str(), &link) == 0) {
      group.changed_ns = max(group.changed_ns, nanoseconds(link.st_ctim));
    }
    listing += fmt::format("/{} {} {}", file.filename().string(), part.size, part.modified_ns);
  }
  group.stamp = checksum_of_text(group.stamp + listing);
  return group;
}

/// JSON holds only UTF-8, so other paths are converted before they are compared with stored ones.
std::string stored_path(const fs::path& path) { return as_utf8(fs::canonical(path)); }

}  // namespace

bool Fingerprint::is_same_file(const Fingerprint& stored) const {
  if (size != stored.size || modified_ns != stored.modified_ns) return false;
  if (stored.changed_ns == 0) {
    // A group's stamp covers the change time of its first file only.
    return stamp == stored.stamp && (!is_group || changed_ns <= stored.recorded_ns);
  }
  // Some network file systems number their inodes anew each time they are mounted. The path is
  // weaker evidence, since `chmod -R` gives many files one change time, so it counts only if no
  // checksum can decide.
  return changed_ns == stored.changed_ns &&
         (stamp == stored.stamp || (path == stored.path && stored.checksum.empty()));
}

bool Fingerprint::is_unchanged(const Fingerprint& stored) const {
  if (!resembles(stored) || modified_ns != stored.modified_ns) return false;
  if (!is_group && size <= 2 * end_bytes) return true;  // `ends` covers the whole file.
  return checksum.empty() || stored.checksum.empty() ? is_same_file(stored)
                                                     : checksum == stored.checksum;
}

std::vector<InputFiles> groups_by_folder(const std::vector<fs::path>& files) {
  std::vector<InputFiles> groups;
  fs::path folder;
  for (const fs::path& file : files) {
    const fs::path before = std::exchange(folder, file.parent_path());
    if (groups.empty() || folder != before) groups.push_back({{}, true});
    groups.back().paths.push_back(file);
  }
  return groups;
}

Fingerprint stat_files(const InputFiles& files) {
  std::string listing;
  return files.is_group ? stat_group(files.paths, listing)
                        : stat_file(files.paths.front(), files.is_named_by_caller);
}

Fingerprint take_fingerprint(const InputFiles& files) {
  const fs::path& first = files.paths.front();
  if (!files.is_group) {
    Fingerprint file = stat_files(files);
    file.path = stored_path(first);
    file.ends = checksum_of_ends(first, file.size);
    return file;
  }
  std::string listing;
  Fingerprint group = stat_group(files.paths, listing);
  group.path = stored_path(fs::absolute(first).parent_path());
  group.ends = checksum_of_text(checksum_of_ends(first, file_size(first)) + listing);
  return group;
}

void add_checksum(Fingerprint& fingerprint, const InputFiles& files) {
  if (!files.is_group) {
    fingerprint.checksum = checksum_of_file(files.paths.front());
    return;
  }
  std::string checksums;
  for (const fs::path& file : files.paths) {
    checksums += checksum_of_file(file);
    fingerprint.parts.push_back(file.filename());
  }
  fingerprint.checksum = checksum_of_text(checksums);
}

Fingerprint fingerprint_to_compare(const InputFiles& files, const Fingerprint* stored) {
  Fingerprint now = take_fingerprint(files);
  if (stored != nullptr && !stored->checksum.empty() && now.resembles(*stored) &&
      !now.is_same_file(*stored)) {
    add_checksum(now, files);
  }
  return now;
}

InputFiles files_of(const Fingerprint& fingerprint) {
  if (fingerprint.parts.empty()) return {{fingerprint.path}, false, true};
  InputFiles files{{}, true};
  for (const std::string& part : fingerprint.parts) {
    files.paths.push_back(fs::path(fingerprint.path) / part);
  }
  return files;
}

}  // namespace headrace
