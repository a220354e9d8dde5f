#include "collection/checksum.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <memory>
#include <vector>

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::streamsize chunk_size = end_bytes;

std::string format_hash(XXH128_hash_t hash) {
  return fmt::format("xxh128:{:016x}{:016x}", hash.high64, hash.low64);
}

class FileHasher {
 public:
  explicit FileHasher(const fs::path& file) : file_(file), in_(file, std::ios::binary) {
    if (!in_) fail_to_read();
    XXH3_128bits_reset(state_.get());
  }

  /// Hashes one chunk. Returns whether the chunk was full, so that more of the file may follow.
  bool add_chunk(std::uint64_t offset, std::uint64_t most_bytes = chunk_size) {
    in_.clear();
    in_.seekg(static_cast<std::streamoff>(offset));
    in_.read(chunk_.data(),
             static_cast<std::streamsize>(std::min<std::uint64_t>(most_bytes, chunk_size)));
    if (in_.bad()) fail_to_read();
    XXH3_128bits_update(state_.get(), chunk_.data(), in_.gcount());
    return in_.gcount() == chunk_size;
  }

  std::string checksum() const { return format_hash(XXH3_128bits_digest(state_.get())); }

 private:
  [[noreturn]] void fail_to_read() const {
    const std::error_code code(errno, std::generic_category());
    throw fs::filesystem_error("cannot read", file_, code);
  }

  fs::path file_;
  std::vector<char> chunk_ = std::vector<char>(chunk_size);
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(),
                                                                  XXH3_freeState};
  std::ifstream in_;
};

}  // namespace

std::string checksum_of_text(std::string_view text) {
  return format_hash(XXH3_128bits(text.data(), text.size()));
}

std::string checksum_of_file(const fs::path& file, std::uint64_t most_bytes) {
  FileHasher hasher(file);
  for (std::uint64_t offset = 0; hasher.add_chunk(offset, most_bytes - offset);) {
    offset += chunk_size;
  }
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

}  // namespace headrace
