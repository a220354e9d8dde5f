// Walks through the packet headers of one tile (ITU-T T.800, annex B), and decodes no sample.
#pragma once

#include "codestream.hpp"

namespace headrace::jpeg2000 {

/// Whether the packets fill the tile's parts exactly, and no code-block has more coding passes than
/// its bit-planes allow. `tile` is the tile's column and row.
bool has_valid_packets(const Codestream& codestream, std::array<std::int64_t, 2> tile,
                       std::span<const Bytes> parts);

}  // namespace headrace::jpeg2000
