// Reading bytes, for the readers of any format.
#pragma once

#include <filesystem>
#include <headrace/error.hpp>
#include <headrace/table.hpp>

namespace headrace {

/// A file that any thread may read at any offset.
class HEADRACE_API RandomFile {
 public:
  /// Throws if it is empty.
  explicit RandomFile(const std::filesystem::path& file);
  RandomFile(const RandomFile&) = delete;
  RandomFile& operator=(const RandomFile&) = delete;
  ~RandomFile();

  std::uint64_t size() const { return size_; }
  /// Both throw if the file ends too soon, the second before it takes any memory.
  void read(std::uint64_t offset, std::span<std::byte> to) const;
  std::string text(std::uint64_t offset, std::uint64_t size) const;
  std::string opening(std::uint64_t at_most) const { return text(0, min(at_most, size_)); }

  /// Whether the kernel has this byte in memory. False where the file system cannot say.
  bool is_cached(std::uint64_t offset) const;
  /// Asks the kernel to start reading a part of the file, and does not wait for it.
  void prefetch(std::uint64_t offset, std::uint64_t size) const;

 private:
  int descriptor_;
  std::uint64_t size_;
};

/// Throws `if_short` if the bytes end before the number does.
template <class T>
T number_at(std::string_view bytes, std::size_t offset,
            const char* if_short = "the header is cut short") {
  if (offset > bytes.size() || sizeof(T) > bytes.size() - offset) throw Error(if_short);
  return load_unaligned<T>(reinterpret_cast<const std::byte*>(bytes.data() + offset));
}

/// Runs `work`, and if `named`, puts the file's name before any error.
template <class Work>
auto naming(const std::filesystem::path& file, bool named, Work work) {
  try {
    return work();
  } catch (const OutOfMemory&) {
    throw;  // It is not the file's fault, and the runtime knows it by its type.
  } catch (const Error& error) {
    if (!named) throw;
    throw Error(file.string() + ": " + error.what());
  }
}

/// The one path that stands for a group; `split_paths` takes it apart.
HEADRACE_API std::filesystem::path join_paths(const std::vector<std::filesystem::path>& files);

/// A folder's regular files that are not hidden, sorted. None if it is no folder.
HEADRACE_API std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

HEADRACE_API bool starts_with(const std::filesystem::path& file, std::string_view magic);

}  // namespace headrace
