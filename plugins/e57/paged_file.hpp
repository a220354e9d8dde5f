// Reads an E57 file by logical offsets, which leave out the checksum at the end of each page.
#pragma once

#include <headrace/point_reader.hpp>

namespace headrace::e57 {

/// `read` verifies the checksum of every page that it touches.
class PagedFile {
 public:
  explicit PagedFile(const std::filesystem::path& path) : file_(path) {}

  static std::uint64_t logical(std::uint64_t physical) {
    return physical / page * payload + physical % page;
  }
  const RandomFile& raw() const { return file_; }

  std::string read(std::uint64_t offset, std::uint64_t size) const {
    if (size > file_.size() || offset > file_.size()) {
      throw Error("the file ends before its header says that it does");
    }
    const std::uint64_t first = offset / payload;
    const std::string pages =
        file_.text(first * page, (divide_up(offset + size, payload) - first) * page);
    std::string bytes;
    for (std::size_t at = 0; at < pages.size(); at += page) {
      const std::string_view content(&pages[at], payload);
      const auto stored = number_at<std::uint32_t>(pages, at + payload);
      if (crc32c(content) != __builtin_bswap32(stored)) {
        throw Error("a page fails its checksum, so the file is damaged");
      }
      bytes += content;
    }
    return bytes.substr(offset % payload, size);
  }

  static constexpr std::uint64_t page = 1024;

 private:
  static constexpr std::uint64_t payload = page - 4;

  static std::uint32_t crc32c(std::string_view bytes) {
    static constexpr auto table = [] {
      std::array<std::uint32_t, 256> remainders{};
      for (std::uint32_t byte = 0; byte < 256; ++byte) {
        std::uint32_t& remainder = remainders[byte] = byte;
        for (int bit = 0; bit < 8; ++bit) {
          remainder = remainder >> 1U ^ ((remainder & 1U) != 0 ? 0x82f63b78U : 0);
        }
      }
      return remainders;
    }();
    std::uint32_t crc = UINT32_MAX;
    for (const unsigned char byte : bytes) crc = crc >> 8U ^ table[(crc ^ byte) & 0xffU];
    return ~crc;
  }

  RandomFile file_;
};

}  // namespace headrace::e57
