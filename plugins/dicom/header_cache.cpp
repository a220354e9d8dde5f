#include "header_cache.hpp"

#include <sys/stat.h>

#include <map>

namespace headrace::dicom {
namespace {

struct HeaderCache {
  static constexpr std::size_t max_bytes = 8U << 20U;

  std::mutex mutex;
  std::map<FileVersion, Header> headers;
  std::size_t bytes = 0;
};

HeaderCache& header_cache() {
  static HeaderCache cache;
  return cache;
}

}  // namespace

FileVersion version_of(const std::filesystem::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return {};
  return {static_cast<std::int64_t>(hash_value(file)), static_cast<std::int64_t>(status.st_ino),
          status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

std::mutex& parsing_mutex(const std::filesystem::path& first_file) {
  static std::array<std::mutex, 256> mutexes;
  return mutexes.at(hash_value(first_file) % mutexes.size());
}

bool recall_header(const FileVersion& version, Header& header) {
  HeaderCache& cache = header_cache();
  const std::lock_guard lock(cache.mutex);
  const auto found = cache.headers.find(version);
  if (found == cache.headers.end()) return false;
  header = found->second;
  return true;
}

void remember_header(const FileVersion& version, const Header& header) {
  const std::size_t bytes = sizeof(Header) + header.series.size() + header.instance.size() +
                            header.identity.size() + header.frames.size() * sizeof(Frame);
  if (version == FileVersion() || bytes > HeaderCache::max_bytes) return;
  HeaderCache& cache = header_cache();
  const std::lock_guard lock(cache.mutex);
  if (cache.bytes + bytes > HeaderCache::max_bytes) {
    cache.headers.clear();
    cache.bytes = 0;
  }
  cache.headers.emplace(version, header);
  cache.bytes += bytes;
}

}  // namespace headrace::dicom
