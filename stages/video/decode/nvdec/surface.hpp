#pragma once

#include <headrace/context.hpp>
#include <headrace/image/frames.hpp>

namespace headrace::video {

/// A picture where NVDEC left it: luma, then Cb and Cr interleaved, in the high bits of each
/// sample.
struct Surface {
  const std::uint8_t* luma;
  const std::uint8_t* chroma;
  std::size_t pitch;
};

/// Queues the copy of a surface into a row of `frames`.
using CopySurface = void (*)(Context& context, const Surface& surface, Frames& frames,
                             std::size_t row);

}  // namespace headrace::video
