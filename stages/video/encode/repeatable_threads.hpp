// How many threads a decoder may use when it decodes a reel for the second time.
#pragma once

#include <algorithm>
#include <headrace/video/stamps.hpp>

namespace headrace::video {

/// Returns at most 8 of the `available` threads. A damaged reel gets one, since libavcodec's
/// threads conceal damage differently from run to run.
inline int repeatable_threads(const FrameStamps& stamps, int available) {
  const auto is_sound = [](Flaw flaw) { return flaw == Flaw::none; };
  return std::ranges::all_of(stamps.flaws(), is_sound) ? std::min(available, 8) : 1;
}

}  // namespace headrace::video
