// The CRC that guards FFV1's configuration record and its slices (RFC 9043, section 4.9.3).
#pragma once

#include "video/decode/bit_reader.hpp"

namespace headrace::video::ffv1 {

class Crc {
 public:
  constexpr Crc() {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t rest = byte << 24U;
      for (int bit = 0; bit < 8; ++bit) rest = rest << 1U ^ (rest >> 31U != 0 ? 0x04C11DB7 : 0);
      remainders_[byte] = rest;
    }
  }

  /// Whether the rest of the reader's bytes, which end with their CRC, are intact.
  HEADRACE_ANYWHERE bool passes(BitReader bits) const {
    std::uint32_t rest = 0;
    for (auto bytes = static_cast<std::uint32_t>(bits.bits_left() / 8); bytes > 0; --bytes) {
      bits.refill();
      rest = rest << 8U ^ remainders_[rest >> 24U ^ bits.take(8)];
    }
    return rest == 0;
  }

 private:
  std::uint32_t remainders_[256] = {};
};

}  // namespace headrace::video::ffv1
