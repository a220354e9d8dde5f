// This file wraps fuzzed bytes in the checksummed pages of an E57 file.
#pragma once

#include <cstdint>
#include <string>

namespace headrace::fuzz {

/// Cuts the bytes into pages with valid checksums, since a wrong one would reject every mutation. A
/// page of zeros follows, so that the XML at the end may shrink and still fill its stated length.
inline std::string in_e57_pages(std::string bytes) {
  constexpr std::size_t payload = 1020;
  bytes.resize((bytes.size() / payload + 2) * payload);
  std::string pages;
  for (std::size_t at = 0; at < bytes.size(); at += payload) {
    std::uint32_t crc = UINT32_MAX;
    for (const unsigned char byte : bytes.substr(at, payload)) {
      crc ^= byte;
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1U ^ (crc & 1U) * 0x82f63b78U;
    }
    pages.append(bytes, at, payload);
    for (const unsigned shift : {24, 16, 8, 0}) pages += static_cast<char>(~crc >> shift);
  }
  return pages;
}

}  // namespace headrace::fuzz
