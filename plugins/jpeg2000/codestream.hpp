// Reads as much of a JPEG 2000 frame's headers (ITU-T T.800, annexes A and I) as it takes to know
// that nvJPEG2000 will give libavcodec's samples.
#pragma once

#include <array>
#include <cstdint>
#include <headrace/image/frames.hpp>
#include <optional>
#include <span>
#include <vector>

namespace headrace::jpeg2000 {

using Bytes = std::span<const std::uint8_t>;

enum class Progression : std::uint8_t { lrcp, rlcp, rpcl, pcrl, cprl };

/// What a main header says. Each pair is for x and for y.
struct Codestream {
  std::size_t offset = 0;  ///< The codestream's offset in the packet, after any JP2 boxes.
  std::size_t first_tile_part = 0;
  /// Three components count as YCbCr, since the codestream does not say what they are.
  PictureFormat format;
  std::array<std::int64_t, 2> tile_size{};
  Progression progression = Progression::lrcp;
  int layers = 0;
  bool has_start_markers = false;  ///< Whether a marker comes before each packet header.
  bool has_end_markers = false;    ///< Whether a marker comes after each packet header.
  std::array<int, 2> log2_block{};
  std::vector<std::array<int, 2>> log2_precincts;  ///< One for each resolution.
  /// The most bit-planes that a code-block can have, by component and sub-band.
  std::array<std::vector<int>, 3> bit_planes;
};

/// Reads the main header from a packet's first bytes. Returns nothing unless the picture has one or
/// three planes, and uses the reversible wavelet with the plain block coder. The irreversible
/// wavelet is computed in floating point, and so differs from decoder to decoder.
std::optional<Codestream> read_main_header(Bytes packet);

/// Whether every tile is there and well formed, and agrees with the main header. nvJPEG2000 reports
/// no error for some frames that libavcodec calls damaged, so those must not reach it.
bool has_valid_tiles(Bytes packet, const Codestream& codestream);

}  // namespace headrace::jpeg2000
