// Reads a packet's bits, most significant first, on either device.
#pragma once

#include <cstdint>
#include <cstring>
#include <headrace/portable.hpp>

namespace headrace::video {

HEADRACE_ANYWHERE inline int leading_zeros(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(word));
#else
  return word == 0 ? 32 : __builtin_clz(word);
#endif
}

HEADRACE_ANYWHERE inline std::uint32_t swap_bytes(std::uint32_t word) {
#ifdef __CUDA_ARCH__
  return __byte_perm(word, 0, 0x0123);
#else
  return __builtin_bswap32(word);
#endif
}

/// Returns the little-endian word at `bytes + 4 * index`. `bytes` must be aligned to four bytes.
HEADRACE_ANYWHERE inline std::uint32_t word_at(const std::uint8_t* bytes, std::uint32_t index) {
#ifdef __CUDA_ARCH__
  return __ldg(reinterpret_cast<const std::uint32_t*>(bytes) + index);
#else
  std::uint32_t word = 0;
  std::memcpy(&word, bytes + std::size_t{4} * index, sizeof(word));
  return word;
#endif
}

/// Reads a big-endian number of up to four bytes, at any address.
HEADRACE_ANYWHERE inline std::uint32_t big_endian(const std::uint8_t* bytes, int count) {
  std::uint32_t number = 0;
  for (int i = 0; i < count; ++i) number = number << 8U | bytes[i];
  return number;
}

/// The reader touches only the 32-bit words that hold its bytes. Past their end it repeats the last
/// word, so a caller needs to check `bits_left` only now and then.
class BitReader {
 public:
  BitReader() = default;

  /// Reads bytes `first` up to `end` of a packet that is aligned and padded to four bytes. `end`
  /// must not be 0.
  HEADRACE_ANYWHERE BitReader(const std::uint8_t* packet, std::uint32_t first, std::uint32_t end)
      : packet_(packet), index_(first / 4), end_(end) {
    fetch();
    refill();
    skip(8 * static_cast<int>(first % 4));
    refill();
  }

  /// Afterwards 32 bits can be taken. It must not be called once the reader is overdrawn.
  HEADRACE_ANYWHERE void refill() {
    if (held_ > 32) return;
    window_ |= std::uint64_t{swap_bytes(ahead_)} << (32 - held_);
    held_ += 32;
    ++index_;
    fetch();
  }

  HEADRACE_ANYWHERE std::uint32_t peek() const {
    return static_cast<std::uint32_t>(window_ >> 32U);
  }

  HEADRACE_ANYWHERE void skip(int bits) {
    window_ <<= bits;
    held_ -= bits;
  }

  /// Takes up to 31 bits.
  HEADRACE_ANYWHERE std::uint32_t take(int bits) {
    const std::uint32_t value = peek() >> 1U >> (31 - bits);
    skip(bits);
    return value;
  }

  /// Whether more bits have been taken since `refill` than it provided. The extra ones were zeros.
  HEADRACE_ANYWHERE bool is_overdrawn() const { return held_ < 0; }

  /// This is negative once the reader has passed the end.
  HEADRACE_ANYWHERE std::int64_t bits_left() const {
    return std::int64_t{8} * end_ - (std::int64_t{32} * index_ - held_);
  }

 private:
  /// A word is fetched one refill early, so that the GPU does not wait for it.
  HEADRACE_ANYWHERE void fetch() {
    ahead_ = word_at(packet_, headrace::min(index_, (end_ - 1) / 4));
  }

  const std::uint8_t* packet_ = nullptr;
  std::uint64_t window_ = 0;  ///< Its top `held_` bits are the next ones.
  std::uint32_t index_ = 0;   ///< The index in the packet of the word in `ahead_`.
  std::uint32_t ahead_ = 0;
  std::uint32_t end_ = 0;
  int held_ = 0;
};

}  // namespace headrace::video
