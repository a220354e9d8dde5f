#include "video/decode/packed/packing.hpp"

#include <headrace/video/decoder_backend.hpp>
#include <string_view>

namespace headrace::video::packed {
namespace {

/// The fields of a DPX header (SMPTE ST 268) that describe its first image element.
struct DpxLayout {
  explicit DpxLayout(std::span<const std::uint8_t> its_bytes) : bytes(its_bytes) {}

  bool has_text(std::size_t at, std::string_view text) const {
    return std::memcmp(&bytes[at], text.data(), text.size()) == 0;
  }

  std::uint32_t number(std::size_t at, int size) const {
    const std::uint32_t big = big_endian(&bytes[at], size);
    return is_big_endian ? big : swap_bytes(big) >> (32 - 8 * size);
  }

  std::span<const std::uint8_t> bytes;
  bool is_big_endian = has_text(0, "SDPX");
  bool has_magic = is_big_endian || has_text(0, "XPDS");
  std::uint32_t offset = number(4, 4);
  std::uint32_t width = number(772, 4);
  std::uint32_t height = number(776, 4);
  std::uint8_t descriptor = bytes[800];
  std::uint8_t bits = bytes[803];
  std::uint32_t method = number(804, 2);  ///< 0 is packed, 1 has padding below, and 2 has it above.
  bool is_run_length_coded = number(806, 2) != 0;
  /// These scanners do not start a new word for each row of 10-bit samples.
  bool runs_rows_on = has_text(160, "Lasergraphics Inc.") || has_text(1556, "Scanity");
};

std::uint8_t samples_a_pixel(const DpxLayout& header) {
  enum : std::uint8_t { luma = 6, rgb = 50, rgba = 51 };
  switch (header.descriptor) {
    case luma: return 1;
    case rgb: return 3;
    case rgba: return 4;
    default: return 0;
  }
}

/// Sets how samples are stored, and returns the bytes that a row of them fills, or 0.
std::uint32_t choose_storage(const DpxLayout& header, Packing& packing) {
  const std::uint32_t samples = header.width * packing.samples_a_pixel;
  if (header.bits == 8) return samples;
  if (header.bits == 10 && header.method != 0) {
    packing.storage =
        packing.samples_a_pixel == 1 ? Storage::thirds_from_low : Storage::thirds_from_high;
    packing.padding_bits = header.method == 1 ? 2 : 0;
    return divide_up(samples, 3U) * 4;
  }
  if (header.bits == 12 && header.method == 0) {
    packing.storage = Storage::twelves;
    return divide_up(12 * samples, 32U) * 4;
  }
  packing.storage = Storage::halves;
  packing.padding_bits = header.bits == 12 && header.method == 1 ? 4 : 0;
  return header.bits == 12 || header.bits == 16 ? 2 * samples : 0;
}

}  // namespace

std::optional<PackedFrame> describe_dpx(std::span<const std::uint8_t> bytes, std::size_t size) {
  if (bytes.size() < dpx_header_bytes) return std::nullopt;
  const DpxLayout header(bytes);
  if (!header.has_magic || header.is_run_length_coded || header.offset % 4 != 0 ||
      min(header.width, header.height) == 0 ||
      max(header.width, header.height) > std::uint32_t{longest_side}) {
    return std::nullopt;
  }
  Packing packing{.samples_a_pixel = samples_a_pixel(header),
                  .is_big_endian = header.is_big_endian,
                  .offset = header.offset};
  const std::uint32_t filled = choose_storage(header, packing);
  const auto fits = [&] {
    return header.offset + std::uint64_t{packing.row_bytes} * header.height <= size;
  };
  // Rows should be padded to whole words, but some writers leave that out.
  packing.row_bytes = divide_up(filled, 4U) * 4;
  if (!fits()) packing.row_bytes = filled;
  if (filled == 0 || !fits()) return std::nullopt;
  if (header.bits == 10 && header.runs_rows_on) {
    packing.row_bytes = 0;
    packing.row_samples = header.width * packing.samples_a_pixel;
  }
  const ColourModel model = packing.samples_a_pixel == 1 ? ColourModel::gray : ColourModel::rgb;
  return PackedFrame{
      {static_cast<int>(header.width), static_cast<int>(header.height), model, header.bits},
      packing};
}

std::optional<PackedFrame> describe_v210(int width, int height, std::size_t size) {
  if (height < 4) return std::nullopt;  // FFmpeg 5.1 decodes no picture with fewer rows.
  // Rows should be padded to 48 pixels. Less is taken if it accounts for the whole packet.
  for (int pixels = 48; pixels >= 6; pixels /= 2) {
    const auto row_bytes = static_cast<std::uint32_t>(divide_up(width, pixels) * pixels / 6 * 16);
    const std::size_t all = std::size_t{row_bytes} * height;
    if (all == size || (all < size && pixels == 48)) {
      return PackedFrame{
          {width, height, ColourModel::ycbcr, 10, 1},
          {.storage = Storage::thirds_from_low, .samples_a_pixel = 2, .row_bytes = row_bytes}};
    }
  }
  return std::nullopt;
}

std::optional<PackedFrame> describe_8_bit_422(int width, int height, bool is_luma_first,
                                              std::size_t size) {
  const auto row_bytes = static_cast<std::uint32_t>(divide_up(width, 2) * 4);
  if (size < std::size_t{row_bytes} * height) return std::nullopt;
  return PackedFrame{
      {width, height, ColourModel::ycbcr, 8, 1},
      {.samples_a_pixel = 2, .is_luma_first = is_luma_first, .row_bytes = row_bytes}};
}

}  // namespace headrace::video::packed
