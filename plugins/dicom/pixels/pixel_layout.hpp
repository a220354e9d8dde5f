// Finds how a file stores its pixels, and where each frame lies in it.
#pragma once

#include <cstdint>
#include <headrace/scalar.hpp>
#include <vector>

namespace gdcm {
class File;
}

namespace headrace::dicom {

struct PlainFile;

enum class Storage : std::uint8_t {
  native,        ///< The frames are little-endian numbers, one frame after another.
  encapsulated,  ///< Each frame is compressed on its own, in one or more fragments.
  opaque,        ///< GDCM must read the whole file, as when it is deflated or big-endian.
};

struct PixelLayout {
  Storage storage = Storage::opaque;
  Scalar scalar = Scalar::uint8;
  int bits_stored = 8;  ///< Only this many low bits of a number belong to it.
  int syntax = 0;       ///< This is a `gdcm::TransferSyntax::TSType`.
  /// Native pixels have one offset in the file. Encapsulated ones have that of each frame's first
  /// fragment, and then that of the end of the last.
  std::vector<std::uint64_t> offsets;
};

/// Each fragment follows a tag and a length, of this many bytes together.
constexpr std::uint64_t item_header_size = 8;

/// Describes the pixel data at the position of the file's stream. Throws if it is cut short, since
/// GDCM would pad it with zeros.
PixelLayout locate_pixels(const PlainFile& file, const gdcm::File& parsed, double frames);

}  // namespace headrace::dicom
