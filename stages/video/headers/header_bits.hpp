// Reads the bit fields in the headers of MPEG-1, MPEG-2, H.264 and HEVC.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "video/headers/nal_units.hpp"

namespace headrace::video {

/// Reads the fields of a header. Past its end they are 0.
class HeaderBits {
 public:
  explicit HeaderBits(std::vector<std::uint8_t> bytes) : bytes_(std::move(bytes)) {}
  explicit HeaderBits(ByteSpan bytes) : bytes_(bytes.begin(), bytes.end()) {}

  bool flag() {
    const std::size_t at = at_++;
    return at / 8 < bytes_.size() && (bytes_[at / 8] >> (7 - at % 8) & 1U) != 0;
  }
  /// `count` is at most 31.
  int take(int count) {
    int value = 0;
    while (count-- > 0) value = 2 * value + (flag() ? 1 : 0);
    return value;
  }
  void skip(int count) { at_ += count; }
  /// Reads an Exp-Golomb code. A signed one has the same length.
  int golomb() {
    int zeros = 0;
    while (zeros < 29 && !flag()) ++zeros;
    return (1 << zeros) - 1 + take(zeros);
  }
  void skip_golombs(int count) {
    for (int i = 0; i < std::min(count, 256); ++i) golomb();
  }
  bool is_overdrawn() const { return at_ > 8 * bytes_.size(); }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t at_ = 0;
};

}  // namespace headrace::video
