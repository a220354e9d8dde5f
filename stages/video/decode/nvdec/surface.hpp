// Describes a decoded picture in NVDEC's own memory.
#pragma once

#include <headrace/context.hpp>
#include <headrace/image/frames.hpp>

namespace headrace::video {

/// `chroma` holds Cb and Cr interleaved. A value of more than 8 bits lies in the high bits of a
/// 16-bit sample.
struct Surface {
  const std::uint8_t* luma;
  const std::uint8_t* chroma;
  std::size_t pitch;
};

/// Queues the copy of a surface into a row of `frames`.
using CopySurface = void (*)(Context& context, const Surface& surface, Frames& frames,
                             std::size_t row);

}  // namespace headrace::video
