// Writes pictures as PNG files.
#pragma once

#include <cstdint>
#include <headrace/portable.hpp>
#include <iosfwd>

namespace headrace::image {

/// What a pixel holds. Each channel takes one byte, and a pixel's channels lie side by side.
enum class Channels : std::uint8_t { gray, rgb, rgba };

/// Writes `width` x `height` pixels, given from the top row down with no gap between rows. Throws
/// an `Error` if libpng refuses the picture.
HEADRACE_API void write_png(std::ostream& out, const void* pixels, int width, int height,
                            Channels channels);

}  // namespace headrace::image
