#include "collection/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <fstream>
#include <memory>
#include <vector>

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::streamsize chunk_size = end_bytes;

[[noreturn]] void fail(const char* action, const fs::path& path, int code) {
  throw fs::filesystem_error(action, path, std::error_code(code, std::generic_category()));
}

std::string spell(XXH128_hash_t hash) {
  return fmt::format("xxh128:{:016x}{:016x}", hash.high64, hash.low64);
}

class FileHasher {
 public:
  explicit FileHasher(const fs::path& file) : file_(file), in_(file, std::ios::binary) {
    if (!in_) fail("cannot read", file, errno);
    XXH3_128bits_reset(state_.get());
  }

  /// Returns whether the file may go on after the chunk.
  bool add_chunk(std::uint64_t offset, std::uint64_t most_bytes = chunk_size) {
    in_.clear();
    in_.seekg(static_cast<std::streamoff>(offset));
    in_.read(chunk_.data(),
             static_cast<std::streamsize>(min<std::uint64_t>(most_bytes, chunk_size)));
    if (in_.bad()) fail("cannot read", file_, errno);
    XXH3_128bits_update(state_.get(), chunk_.data(), in_.gcount());
    return in_.gcount() == chunk_size;
  }

  std::string checksum() const { return spell(XXH3_128bits_digest(state_.get())); }

 private:
  fs::path file_;
  std::vector<char> chunk_ = std::vector<char>(chunk_size);
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(),
                                                                  XXH3_freeState};
  std::ifstream in_;
};

}  // namespace

std::string checksum_of_text(std::string_view text) {
  return spell(XXH3_128bits(text.data(), text.size()));
}

std::string checksum_of_file(const fs::path& file, std::uint64_t most_bytes) {
  FileHasher hasher(file);
  for (std::uint64_t offset = 0; hasher.add_chunk(offset, most_bytes - offset);)
    offset += chunk_size;
  return hasher.checksum();
}

std::string checksum_of_ends(const fs::path& file, std::uint64_t size) {
  FileHasher hasher(file);
  if (hasher.add_chunk(0) && size > chunk_size) hasher.add_chunk(size - chunk_size);
  return hasher.checksum();
}

bool is_prefix_of(const fs::path& part, const fs::path& whole) {
  const std::uint64_t size = file_size(part);
  return size <= file_size(whole) && checksum_of_file(part) == checksum_of_file(whole, size);
}

void flush_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail("cannot open", path, errno);
  const int code = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (code != 0 && code != EINVAL) {
    fail("cannot write", path, code);  // EINVAL: nothing to flush to.
  }
}

void replace_file(const fs::path& file, std::string_view text) {
  const fs::path draft =
      file.parent_path() / fmt::format(".{}.{}", file.filename().string(), getpid());
  try {
    write_file(draft, text);
    fs::rename(draft, file);
  } catch (const fs::filesystem_error& error) {
    unlink(draft.c_str());
    throw Error(fmt::format("cannot write {}: {}", file.string(), error.code().message()));
  }
}

void require_space(const fs::path& folder) {
  try {
    write_file(folder / ".space", std::string(chunk_size, ' '));
    flush_to_disk(folder / ".space");
  } catch (const fs::filesystem_error& error) {
    if (error.code().value() == ENOSPC || error.code().value() == EDQUOT) throw;
  }
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "headrace-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("cannot make", name, errno);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FileLock::FileLock(fs::path file) : file_(std::move(file)) {
  for (;;) {
    descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor_ < 0) fail("cannot write in", file_.parent_path(), errno);
    const int code = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (code == ENOSYS || code == EOPNOTSUPP) return;  // Lustre is often mounted without locks.
    // The last holder may have unlinked the file after we opened it.
    struct stat held {};
    struct stat named {};
    if (code == 0 && fstat(descriptor_, &held) == 0 && stat(file_.c_str(), &named) == 0 &&
        held.st_ino == named.st_ino) {
      return;
    }
    close(descriptor_);
    if (code == EWOULDBLOCK) throw Locked();
    if (code != 0) fail("cannot lock", file_, code);
  }
}

FileLock::~FileLock() {
  unlink(file_.c_str());
  close(descriptor_);
}

}  // namespace headrace
