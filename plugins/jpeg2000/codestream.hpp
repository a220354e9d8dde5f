// Reads as much of a JPEG 2000 frame's headers (ITU-T T.800, annexes A and I) as it takes to know
// that nvJPEG2000 will give libavcodec's samples.
#pragma once

#include <cstdint>
#include <headrace/frames.hpp>
#include <optional>
#include <span>

namespace headrace::jpeg2000 {

struct Codestream {
  std::size_t offset;       ///< Where it starts in the packet, after any boxes of a JP2 file.
  std::size_t header_size;  ///< The bytes before its first tile-part.
  int precision;            ///< The bits of a sample, which may be fewer than the frames have.
};

/// Reads the main header from a packet's first bytes. Returns nothing unless the picture has the
/// format's planes and uses the reversible wavelet. The irreversible one is computed in floating
/// point, and so differs from decoder to decoder.
std::optional<Codestream> read_main_header(std::span<const std::uint8_t> packet,
                                           const PictureFormat& format);

/// Whether the tile-parts fill the packet up to the end marker, and keep to the main header.
bool has_plain_tile_parts(std::span<const std::uint8_t> packet, const Codestream& codestream);

}  // namespace headrace::jpeg2000
