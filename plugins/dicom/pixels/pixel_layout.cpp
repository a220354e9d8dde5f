#include "pixel_layout.hpp"

#include <gdcmFile.h>

#include <algorithm>
#include <string_view>

#include "../deflated.hpp"
#include "../tags.hpp"

namespace headrace::dicom {
namespace {

using namespace std::string_view_literals;
using Offsets = std::vector<std::uint64_t>;

constexpr std::uint32_t undefined_length = 0xffffffff;
constexpr std::string_view jpeg_start = "\xff\xd8\xff"sv;
constexpr std::string_view jpeg_2000_start = "\xff\x4f\xff\x51"sv;

std::string bytes_at(const RandomFile& file, std::uint64_t at, std::uint64_t at_most) {
  return file.text(at, min(at_most, file.size() - at));
}

/// Returns the offsets of the items from `at` on, and of the delimiter after them. The first item
/// is the table of offsets, and the others are fragments.
Offsets items_from(const RandomFile& file, std::uint64_t at) {
  constexpr std::uint32_t end_of_fragments = 0xe0ddfffe;
  Offsets items;
  while (at + item_header_size <= file.size()) {
    items.push_back(at);
    const std::string item = file.text(at, item_header_size);
    if (number_at<std::uint32_t>(item, 0) == end_of_fragments) return items;
    at += item_header_size + number_at<std::uint32_t>(item, 4);
  }
  throw Error("the file is cut short within its compressed pixels");
}

/// Returns `PixelLayout::offsets`, or nothing if the fragments do not divide into that many frames.
/// The table of offsets is often empty, so a frame is recognised by the marker at its start.
Offsets frames_among(const RandomFile& file, const Offsets& items, double frames) {
  if (items.size() < 3) return {};
  Offsets starts(items.begin() + 1, items.end() - 1);
  if (frames == 1) starts.resize(1);
  if (static_cast<double>(starts.size()) > frames) {
    std::erase_if(starts, [&](std::uint64_t at) {
      const std::string opening = bytes_at(file, at + item_header_size, 4);
      return !opening.starts_with(jpeg_start) && opening != jpeg_2000_start;
    });
  }
  if (static_cast<double>(starts.size()) != frames || starts.front() != items[1]) return {};
  starts.push_back(items.back());
  return starts;
}

/// Returns the bits in a sample of the JPEG 2000 stream at `at`. Returns 0 for another kind of
/// stream, and for one with unsigned samples where `is_signed` is set, since its high bits mean
/// nothing.
int jpeg_2000_precision(const RandomFile& file, std::uint64_t at, bool is_signed) {
  constexpr std::size_t precision_offset = 42;  // This is Ssiz, in the SIZ marker segment.
  constexpr unsigned sign_bit = 0x80;
  const std::string opening = bytes_at(file, at, precision_offset + 1);
  if (!opening.starts_with(jpeg_2000_start) || opening.size() <= precision_offset) return 0;
  const unsigned stated = number_at<std::uint8_t>(opening, precision_offset);
  return is_signed && (stated & sign_bit) == 0 ? 0 : 1 + static_cast<int>(stated & ~sign_bit);
}

/// Returns the length of little-endian pixel data that starts at `at`. It is undefined unless the
/// element's tag comes just before, with or without a value representation.
std::uint32_t length_before(const RandomFile& file, std::uint64_t at) {
  constexpr std::uint64_t long_header = 12;
  if (at < long_header) return undefined_length;
  const std::string header = file.text(at - long_header, long_header);
  const std::size_t tag = header.find("\xe0\x7f\x10\0"sv);
  return tag == 0 || tag == 4 ? number_at<std::uint32_t>(header, 8) : undefined_length;
}

Scalar scalar_of(std::int64_t bits, bool is_signed) {
  if (bits <= 8) return is_signed ? Scalar::int8 : Scalar::uint8;
  if (bits <= 16) return is_signed ? Scalar::int16 : Scalar::uint16;
  return is_signed ? Scalar::int32 : Scalar::uint32;
}

}  // namespace

PixelLayout locate_pixels(const PlainFile& file, const gdcm::File& parsed, double frames) {
  const gdcm::TransferSyntax& syntax = parsed.GetHeader().GetDataSetTransferSyntax();
  const DataSet& set = parsed.GetDataSet();
  const auto optional_short = [&](Tag tag) {
    return bytes_of(set, tag).size() == 2 ? static_cast<int>(short_of(set, tag)) : 0;
  };
  const auto bits = static_cast<int>(short_of(set, bits_allocated));
  const int stored = optional_short(bits_stored);
  const bool is_signed = optional_short(pixel_representation) != 0;
  PixelLayout layout{.scalar = scalar_of(bits, is_signed),
                     .bits_stored = stored > 0 ? min(stored, bits) : bits,
                     .syntax = syntax,
                     .offsets = {}};
  const std::uint64_t at = file.stream->tellg();
  if (syntax.IsEncapsulated()) {
    layout.offsets = frames_among(file.stored, items_from(file.stored, at), frames);
    if (layout.offsets.empty()) return layout;
    layout.storage = Storage::encapsulated;
    // Such a stream may hold larger numbers than the header says, and they are no overlay.
    const int precision =
        jpeg_2000_precision(file.stored, layout.offsets[0] + item_header_size, is_signed);
    layout.bits_stored = clamp(precision, layout.bits_stored, bits);
    return layout;
  }
  const double size =
      frames * static_cast<double>(short_of(set, rows) * short_of(set, columns) * bits) / 8;
  const bool is_plain =
      !file.is_inflated && (syntax == gdcm::TransferSyntax::ImplicitVRLittleEndian ||
                            syntax == gdcm::TransferSyntax::ExplicitVRLittleEndian);
  const bool fits = static_cast<double>(at) + size <= static_cast<double>(file.size);
  const std::uint32_t length = fits && is_plain ? length_before(file.stored, at) : undefined_length;
  if (!fits || (length != undefined_length && length < size)) {
    throw Error("the file is cut short: it holds fewer pixels than its header promises");
  }
  if (length == undefined_length) return layout;
  layout.storage = Storage::native;
  layout.offsets = {at};
  return layout;
}

}  // namespace headrace::dicom
