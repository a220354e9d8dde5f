#include "codestream.hpp"

#include <algorithm>
#include <headrace/video/decoder_backend.hpp>
#include <string_view>

#include "packet_headers.hpp"

namespace headrace::jpeg2000 {
namespace {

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

/// Reads a big-endian number. Bytes past the end count as 0.
std::size_t number(Bytes bytes, std::size_t at, int size) {
  std::size_t value = 0;
  for (int i = 0; i < size; ++i, ++at) value = value << 8U | (at < bytes.size() ? bytes[at] : 0);
  return value;
}

constexpr std::size_t box_header = 8;

/// Returns the codestream's offset, after any boxes of a JP2 file. Returns nothing if a box might
/// change the picture, as a palette or a channel map would.
std::optional<std::size_t> find_codestream(Bytes packet) {
  constexpr std::array<std::string_view, 6> plain = {"ftyp", "jp2h", "ihdr",
                                                     "bpcc", "colr", "res "};
  constexpr std::size_t signature_size = 12;
  if (number(packet, 0, 2) == start_of_codestream) return 0;
  if (number(packet, 0, 4) != signature_size || number(packet, 4, 8) != 0x6A502020'0D0A870A) {
    return std::nullopt;
  }
  std::size_t header_end = 0;  // The boxes up to here lie within the box jp2h.
  for (std::size_t at = signature_size; at + box_header <= packet.size();) {
    const std::string_view type(reinterpret_cast<const char*>(&packet[at + 4]), 4);
    const std::size_t end = at + number(packet, at, 4);
    if (type == "jp2c" && at >= header_end) return at + box_header;
    if (std::ranges::count(plain, type) == 0 || end < at + box_header ||
        (at < header_end && end > header_end)) {
      break;
    }
    if (type == "jp2h") header_end = end;
    at = type == "jp2h" ? at + box_header : end;
  }
  return std::nullopt;
}

bool read_image_size(Bytes segment, Codestream& to) {
  const auto field = [&](std::size_t at, int size) {
    return static_cast<int>(min<std::size_t>(number(segment, at, size), 1U << 30U));
  };
  const bool is_gray = field(34, 2) == 1;
  // The depth comes out above 128 if the samples are signed.
  const PictureFormat format = to.format = {
      field(2, 4),      field(6, 4),      is_gray ? ColourModel::gray : ColourModel::ycbcr,
      field(36, 1) + 1, field(40, 1) / 2, field(41, 1) / 2};
  to.tile_size = {field(18, 4), field(22, 4)};
  bool fits = std::ssize(segment) == 36 + 3 * format.planes() && field(34, 2) == format.planes() &&
              min(format.width, format.height) > 0 &&
              max(format.width, format.height) <= video::longest_side && field(10, 8) == 0 &&
              field(26, 8) == 0 && format.bits >= 8 && format.bits <= 16 &&
              max(format.chroma_shift_x, format.chroma_shift_y) <= 2 &&
              std::ranges::min(to.tile_size) > 0 && std::ranges::max(to.tile_size) < 1 << 30;
  for (int plane = 0; plane < format.planes() && fits; ++plane) {
    fits = field(36 + 3 * plane, 1) == format.bits - 1 &&
           field(37 + 3 * plane, 1) == (plane == 0 ? 1 : 1 << format.chroma_shift_x) &&
           field(38 + 3 * plane, 1) == (plane == 0 ? 1 : 1 << format.chroma_shift_y);
  }
  return fits;
}

bool read_coding_style(Bytes segment, Codestream& to) {
  const auto byte = [&](std::size_t at) { return static_cast<int>(number(segment, at, 1)); };
  const bool has_precincts = (byte(0) & 1) != 0;
  to.has_start_markers = (byte(0) & 2) != 0;
  to.has_end_markers = (byte(0) & 4) != 0;
  to.progression = static_cast<Progression>(byte(1));
  to.layers = static_cast<int>(number(segment, 2, 2));
  to.log2_block = {byte(6) + 2, byte(7) + 2};
  const int levels = byte(5);
  const bool can_mix_colours =
      to.format.planes() == 3 && to.format.chroma_shift_x + to.format.chroma_shift_y == 0;
  bool fits = std::ssize(segment) == 10 + (has_precincts ? levels + 1 : 0) && byte(0) < 8 &&
              byte(1) <= 4 && to.layers > 0 && to.layers < 256 &&
              byte(4) <= (can_mix_colours ? 1 : 0) && levels <= 15 &&
              to.log2_block[0] + to.log2_block[1] <= 12 && byte(8) == 0 && byte(9) == 1;
  to.log2_precincts.clear();
  for (int resolution = 0; resolution <= levels; ++resolution) {
    const int sizes = has_precincts ? byte(10 + resolution) : 0xFF;
    to.log2_precincts.push_back({sizes % 16, sizes / 16});
    fits = fits && (resolution == 0 || min(sizes % 16, sizes / 16) > 0);
  }
  return fits;
}

/// Returns no sub-bands if the coefficients are quantised.
std::vector<int> read_bit_planes(Bytes segment) {
  std::vector<int> bit_planes;
  if (segment.empty() || segment[0] % 32 != 0) return bit_planes;
  for (const int exponent : segment.subspan(1)) {
    bit_planes.push_back(segment[0] / 32 + exponent / 8 - 1);
  }
  return bit_planes;
}

bool read_segment(std::size_t marker, Bytes segment, Codestream& to,
                  std::vector<int>& usual_bit_planes) {
  switch (marker) {
    case image_size: return to.format.width == 0 && read_image_size(segment, to);
    case coding_style: return to.format.width > 0 && read_coding_style(segment, to);
    case quantisation: return !(usual_bit_planes = read_bit_planes(segment)).empty();
    case component_quantisation:
      return !segment.empty() && segment[0] < to.format.planes() &&
             !(to.bit_planes.at(segment[0]) = read_bit_planes(segment.subspan(1))).empty();
    case tile_lengths:
    case registration:
    case comment: return true;
    default: return false;
  }
}

}  // namespace

std::optional<Codestream> read_main_header(Bytes packet) {
  const std::optional<std::size_t> offset = find_codestream(packet);
  if (!offset || number(packet, *offset, 2) != start_of_codestream) return std::nullopt;
  Codestream found;
  found.offset = *offset;
  std::vector<int> usual_bit_planes;
  std::size_t& at = found.first_tile_part;
  for (at = *offset + 2; number(packet, at, 2) != start_of_tile;) {
    const std::size_t size = number(packet, at + 2, 2);
    if (size < 2 || at + 2 + size > packet.size() ||
        !read_segment(number(packet, at, 2), packet.subspan(at + 4, size - 2), found,
                      usual_bit_planes)) {
      return std::nullopt;
    }
    at += 2 + size;
  }
  for (std::vector<int>& own : found.bit_planes) {
    if (own.empty()) own = usual_bit_planes;
    if (own.size() + 2 != 3 * found.log2_precincts.size()) return std::nullopt;
  }
  return found;
}

bool has_valid_tiles(Bytes packet, const Codestream& codestream) {
  constexpr std::size_t tile_header = 12;
  const std::int64_t across =
      divide_up<std::int64_t>(codestream.format.width, codestream.tile_size[0]);
  const std::size_t count =
      across * divide_up<std::int64_t>(codestream.format.height, codestream.tile_size[1]);
  const std::size_t offset = codestream.offset;
  const std::size_t box_end =
      offset == 0 ? 0 : offset - box_header + number(packet, offset - box_header, 4);
  if (count > packet.size() / tile_header || box_end < offset || box_end > packet.size()) {
    return false;
  }
  std::vector<std::vector<Bytes>> tiles(count);
  std::size_t at = codestream.first_tile_part;
  while (number(packet, at, 2) == start_of_tile) {
    const std::size_t tile = number(packet, at + 4, 2);
    // A length of 0 means that the tile-part runs up to the end marker.
    const std::size_t length = number(packet, at + 6, 4);
    const std::size_t end = length > 0 ? at + length : packet.size() - 2;
    constexpr std::size_t most_parts = 32;  // That is libavcodec's limit.
    if (number(packet, at + 2, 2) != tile_header - 2 || tile >= count ||
        number(packet, at + 10, 1) != tiles[tile].size() || tiles[tile].size() == most_parts) {
      return false;
    }
    for (at += tile_header;
         number(packet, at, 2) == packet_lengths || number(packet, at, 2) == comment;) {
      at += 2 + number(packet, at + 2, 2);
    }
    if (number(packet, at, 2) != start_of_data || at + 2 > end || end > packet.size()) return false;
    tiles[tile].push_back(packet.subspan(at + 2, end - at - 2));
    at = end;
  }
  bool is_intact = number(packet, at, 2) == end_of_codestream;
  for (std::int64_t tile = 0; tile < std::ssize(tiles) && is_intact; ++tile) {
    is_intact = has_valid_packets(codestream, {tile % across, tile / across}, tiles[tile]);
  }
  return is_intact;
}

}  // namespace headrace::jpeg2000
