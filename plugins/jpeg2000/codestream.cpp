#include "codestream.hpp"

#include <string_view>

namespace headrace::jpeg2000 {
namespace {

using Bytes = std::span<const std::uint8_t>;

enum Marker : std::uint16_t {
  start_of_codestream = 0xFF4F,
  image_size = 0xFF51,
  coding_style = 0xFF52,
  tile_lengths = 0xFF55,
  packet_lengths = 0xFF58,
  quantisation = 0xFF5C,
  component_quantisation = 0xFF5D,
  registration = 0xFF63,
  comment = 0xFF64,
  start_of_tile = 0xFF90,
  start_of_data = 0xFF93,
  end_of_codestream = 0xFFD9
};

/// A big-endian number. Bytes past the end count as 0.
std::size_t number(Bytes bytes, std::size_t at, int size) {
  std::size_t value = 0;
  for (int i = 0; i < size; ++i, ++at) value = value << 8U | (at < bytes.size() ? bytes[at] : 0);
  return value;
}

/// Passes over a JP2 file's boxes. A palette or a channel map would change the picture.
std::optional<std::size_t> find_codestream(Bytes packet) {
  constexpr std::size_t box_header = 8;
  if (number(packet, 0, 2) == start_of_codestream) return 0;
  for (std::size_t at = 0; at + box_header <= packet.size();) {
    const std::string_view type(reinterpret_cast<const char*>(&packet[at + 4]), 4);
    if (type == "jp2c") return at + box_header;
    if (type == "pclr" || type == "cmap" || type == "cdef" || number(packet, at, 4) < box_header)
      break;
    at += type == "jp2h" ? box_header : number(packet, at, 4);
  }
  return std::nullopt;
}

/// Returns the precision of the samples, or 0 if the picture does not have the format.
int read_image_size(Bytes segment, const PictureFormat& format) {
  const auto is = [&](std::size_t at, int size, int value) {
    return number(segment, at, size) == static_cast<std::size_t>(value);
  };
  const int precision = static_cast<int>(number(segment, 36, 1)) + 1;  // Above 128 if signed.
  bool fits = is(2, 4, format.width) && is(6, 4, format.height) && is(10, 8, 0) && is(26, 8, 0) &&
              is(34, 2, format.planes()) && precision <= format.bits;
  for (int plane = 0; plane < format.planes(); ++plane) {
    fits = fits && is(36 + 3 * plane, 1, precision - 1) &&
           is(37 + 3 * plane, 1, plane == 0 ? 1 : 1 << format.chroma_shift_x) &&
           is(38 + 3 * plane, 1, plane == 0 ? 1 : 1 << format.chroma_shift_y);
  }
  return fits ? precision : 0;
}

}  // namespace

std::optional<Codestream> read_main_header(Bytes packet, const PictureFormat& format) {
  const std::optional<std::size_t> offset = find_codestream(packet);
  if (!offset || number(packet, *offset, 2) != start_of_codestream) return std::nullopt;
  int precision = 0;
  bool is_reversible = false;
  std::size_t at = *offset + 2;
  while (number(packet, at, 2) != start_of_tile) {
    const std::size_t size = number(packet, at + 2, 2);
    if (size < 2 || at + 2 + size > packet.size()) return std::nullopt;
    const Bytes segment = packet.subspan(at + 4, size - 2);
    constexpr std::size_t high_throughput = 0xC0;  // FFmpeg 5.1 cannot decode such code-blocks.
    switch (number(packet, at, 2)) {
      case image_size: precision = read_image_size(segment, format); break;
      case coding_style:
        is_reversible =
            number(segment, 9, 1) == 1 && (number(segment, 8, 1) & high_throughput) == 0;
        break;
      case quantisation:
      case component_quantisation: {
        const std::size_t style = number(segment, number(packet, at, 2) == quantisation ? 0 : 1, 1);
        if (style % 32 != 0) return std::nullopt;
        break;
      }
      case tile_lengths:
      case registration:
      case comment: break;
      default: return std::nullopt;
    }
    at += 2 + size;
  }
  if (precision == 0 || !is_reversible) return std::nullopt;
  return Codestream{*offset, at - *offset, precision};
}

bool has_plain_tile_parts(Bytes packet, const Codestream& codestream) {
  constexpr std::size_t tile_header = 12;
  std::size_t at = codestream.offset + codestream.header_size;
  while (number(packet, at, 2) == start_of_tile) {
    // A length of 0 means that the tile-part runs up to the end marker.
    const std::size_t length = number(packet, at + 6, 4);
    const std::size_t end = length > 0 ? at + length : packet.size() - 2;
    for (at += tile_header;
         number(packet, at, 2) == packet_lengths || number(packet, at, 2) == comment;) {
      at += 2 + number(packet, at + 2, 2);
    }
    if (number(packet, at, 2) != start_of_data || at + 2 > end) return false;
    at = end;
  }
  return number(packet, at, 2) == end_of_codestream;
}

}  // namespace headrace::jpeg2000
