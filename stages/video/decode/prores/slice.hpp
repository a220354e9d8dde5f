// Decodes the coefficients of one colour of one ProRes slice (SMPTE RDD 36).
#pragma once

#include "video/decode/prores/frame.hpp"

namespace headrace::video::prores {

struct SliceHeader {
  /// The slice lies from `first` up to `end`, and has at least six bytes.
  HEADRACE_ANYWHERE SliceHeader(const std::uint8_t* packet, std::uint32_t first, std::uint32_t end,
                                int plane) {
    const std::uint8_t* header = packet + first;
    const std::uint32_t header_bytes = header[0] >> 3;
    if (header_bytes < 6 || header_bytes > end - first) return;
    const int index = headrace::clamp<int>(header[1], 1, 224);
    scale = index > 128 ? 4 * (index - 96) : index;
    const std::uint32_t luma = first + header_bytes;
    const std::uint32_t blue = luma + big_endian(header + 2, 2);
    const std::uint32_t red = blue + big_endian(header + 4, 2);
    const std::uint32_t alpha = header_bytes > 7 ? red + big_endian(header + 6, 2) : end;
    data_first = plane == 0 ? luma : (plane == 1 ? blue : red);
    data_end = plane == 0 ? blue : (plane == 1 ? red : alpha);
    is_valid = red <= alpha && alpha <= end && data_first < data_end;
  }

  bool is_valid = false;
  int scale = 0;  ///< It multiplies the quantisation matrix.
  std::uint32_t data_first = 0;
  std::uint32_t data_end = 0;
};

/// A code that is Rice for small values and exponential Golomb for larger ones.
struct Codebook {
  int last_rice_prefix;
  int rice_order;
  int exponential_order;
};

// Each kind of value chooses its codebook by the value before it.

HEADRACE_ANYWHERE inline Codebook dc_codebook(std::uint32_t previous) {
  if (previous == 0) return {0, 0, 1};
  if (previous <= 2) return {0, 1, 2};
  return previous <= 4 ? Codebook{1, 2, 3} : Codebook{0, 3, 4};
}

HEADRACE_ANYWHERE inline Codebook run_codebook(std::uint32_t previous) {
  if (previous <= 4) return {2 - static_cast<int>(previous / 2), 0, 1};
  return previous <= 14 ? Codebook{previous <= 8 ? 1 : 0, 1, 2} : Codebook{0, 2, 3};
}

HEADRACE_ANYWHERE inline Codebook level_codebook(std::uint32_t previous) {
  if (previous <= 4) return {previous == 4 ? 0 : (previous == 2 ? 1 : 2), 0, previous == 1 ? 2 : 1};
  return previous <= 8 ? Codebook{0, 1, 2} : Codebook{0, 2, 3};
}

class CoefficientReader {
 public:
  HEADRACE_ANYWHERE explicit CoefficientReader(const BitReader& bits) : bits_(bits) {}

  /// Writes coefficient i of block b to `to[i * blocks + b]`, which is the order that they are
  /// coded in. Zeros are not written. Returns whether the data was intact.
  HEADRACE_ANYWHERE bool read(std::int16_t* to, std::uint32_t blocks) {
    read_dc(to, blocks);
    std::uint32_t run = 4;
    std::uint32_t level = 2;
    for (std::uint32_t position = blocks - 1; is_intact_ && !has_ended();) {
      run = value(run_codebook(run));
      level = value(level_codebook(level)) + 1;
      position += run + 1;
      if (position >= 64 * blocks) return false;
      to[position] = static_cast<std::int16_t>(bits_.take(1) != 0 ? 0 - level : level);
    }
    return is_intact_ && bits_.bits_left() >= 0;
  }

 private:
  /// Each DC coefficient after the first is coded as a step from the one before. The code's lowest
  /// bit says whether the step changes direction.
  HEADRACE_ANYWHERE void read_dc(std::int16_t* to, std::uint32_t blocks) {
    std::uint32_t code = value({0, 5, 6});
    std::uint32_t dc = code >> 1U ^ (0 - (code & 1U));
    to[0] = static_cast<std::int16_t>(dc);
    code = 5;
    bool is_falling = false;
    for (std::uint32_t block = 1; block < blocks; ++block) {
      code = value(dc_codebook(code));
      is_falling = code != 0 && is_falling != ((code & 1U) != 0);
      dc = is_falling ? dc - (code + 1) / 2 : dc + (code + 1) / 2;
      to[block] = static_cast<std::int16_t>(dc);
    }
  }

  /// The data ends with up to 31 zeros of padding.
  HEADRACE_ANYWHERE bool has_ended() {
    bits_.refill();
    const std::int64_t left = bits_.bits_left();
    return left < 32 && leading_zeros(bits_.peek()) >= left;
  }

  HEADRACE_ANYWHERE std::uint32_t value(Codebook book) {
    bits_.refill();
    const int zeros = leading_zeros(bits_.peek());
    const bool is_rice = zeros <= book.last_rice_prefix;
    const int length = is_rice ? zeros + 1 + book.rice_order
                               : 2 * zeros + book.exponential_order - book.last_rice_prefix;
    is_intact_ = is_intact_ && length <= 31;
    const int offset =
        is_rice ? (zeros - 1) * (1 << book.rice_order)
                : ((book.last_rice_prefix + 1) << book.rice_order) - (1 << book.exponential_order);
    return bits_.take(headrace::min(length, 31)) + offset;
  }

  BitReader bits_;
  bool is_intact_ = true;
};

}  // namespace headrace::video::prores
