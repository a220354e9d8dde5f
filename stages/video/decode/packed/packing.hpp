// Describes how the samples of an uncompressed frame lie in its packet.
#pragma once

#include <headrace/image/frames.hpp>
#include <optional>
#include <span>

#include "video/decode/bit_reader.hpp"

namespace headrace::video::packed {

enum class Storage : std::uint8_t {
  bytes,
  halves,           ///< Each sample has 16 bits to itself.
  thirds_from_low,  ///< Three 10-bit samples share a 32-bit word, and the first has the low bits.
  thirds_from_high,
  twelves,  ///< 12-bit samples follow each other through 32-bit words, from the low bits up.
};

struct Packing {
  /// Returns the index, within a packed row, of the sample at column `x` of a plane.
  HEADRACE_ANYWHERE std::uint32_t place_of(int plane, int x) const {
    if (samples_a_pixel != 2) return x * samples_a_pixel + plane;
    return (plane == 0 ? 2 * x + 1 : 4 * x + 2 * (plane - 1)) ^ (is_luma_first ? 1 : 0);
  }

  HEADRACE_ANYWHERE std::uint32_t sample(const std::uint8_t* packet, int bits, int plane, int x,
                                         int y) const {
    const std::uint8_t* row = packet + offset + y * row_bytes;
    const std::uint32_t place = place_of(plane, x) + y * row_samples;
    const auto word = [&](std::uint32_t index) {
      return is_big_endian ? swap_bytes(word_at(row, index)) : word_at(row, index);
    };
    std::uint32_t value = 0;
    if (storage == Storage::bytes) {
      value = row[place];
    } else if (storage == Storage::halves) {
      value = row[2 * place] << (is_big_endian ? 8 : 0) | row[2 * place + 1]
                                                              << (is_big_endian ? 0 : 8);
    } else if (storage == Storage::twelves) {
      const std::uint32_t skipped = 12 * place % 32;
      value = word(12 * place / 32) >> skipped;
      if (skipped > 20) value |= word(12 * place / 32 + 1) << (32 - skipped);
    } else {
      value = word(place / 3) >>
              (10 * (storage == Storage::thirds_from_low ? place % 3 : 2 - place % 3));
      // Padding above should be zeros. If it is not, libavcodec adds it to the word's last sample.
      if (storage == Storage::thirds_from_high && padding_bits == 0 && place % 3 == 2) {
        value |= value >> 30U;
      }
    }
    return value >> padding_bits & ((1U << bits) - 1);
  }

  Storage storage = Storage::bytes;
  /// This is 1 for grey, 3 for RGB and 4 for RGBA. 2 stands for 4:2:2, in the order Cb, Y, Cr, Y.
  std::uint8_t samples_a_pixel = 0;
  bool is_luma_first = false;  ///< Whether 4:2:2 has the order Y, Cb, Y, Cr.
  bool is_big_endian = false;
  std::uint8_t padding_bits = 0;  ///< The unused bits at the low end of a word or a half.
  std::uint32_t offset = 0;       ///< Where the first row starts, in bytes.
  /// The step from row to row. It is in samples where rows run on within a word, and else in bytes.
  std::uint32_t row_bytes = 0;
  std::uint32_t row_samples = 0;
};

struct PackedFrame {
  PictureFormat format;
  Packing packing;
};

/// A DPX file's header is read from this many of its first bytes.
inline constexpr std::size_t dpx_header_bytes = 1640;

/// Each of these describes a packet of `size` bytes. It returns nothing if the packet is too short
/// for its picture, or is of a kind that is left to libavcodec.
std::optional<PackedFrame> describe_dpx(std::span<const std::uint8_t> header, std::size_t size);
std::optional<PackedFrame> describe_v210(int width, int height, std::size_t size);
std::optional<PackedFrame> describe_8_bit_422(int width, int height, bool is_luma_first,
                                              std::size_t size);

}  // namespace headrace::video::packed
