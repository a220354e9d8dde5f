// This header declares the PNG writer.
#pragma once

#include <cstdint>
#include <headrace/portable.hpp>
#include <iosfwd>

namespace headrace::image {

/// Names the channels of a pixel. Each channel takes one byte, and the channels are interleaved.
enum class Channels : std::uint8_t { gray, rgb, rgba };

/// Writes `width` x `height` pixels, given from the top row down with no gap between rows. Throws
/// an `Error` if libpng refuses the picture.
HEADRACE_API void write_png(std::ostream& out, const void* pixels, int width, int height,
                            Channels channels);

}  // namespace headrace::image
