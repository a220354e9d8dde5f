#include "video/decode/software/hole_finder.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace headrace::video {
namespace {

/// The bytes are small, so that a pair of them is also a valid 10-bit sample.
constexpr std::array<std::uint8_t, 8> hole_marker = {0xE7, 3, 0x19, 0, 0xB2, 2, 0x4D, 1};

}  // namespace

/// A slice loses its end, so a marker lies near its block's last corner. It keeps four samples from
/// the edges between blocks, which the next slice's deblocking may change.
template <class Visit>
void HoleFinder::Luma::for_each_marker(Visit visit) const {
  constexpr int block = 64;
  constexpr int margin = 4;
  for (int y = 0; y < height; y += block) {
    std::uint8_t* row = samples + (min(y + block - margin, height) - 1) * pitch;
    for (int x = 0; x < width; x += block) {
      const std::ptrdiff_t end = min(x + block - margin, width);
      visit(row + end * sample_bytes - hole_marker.size());
    }
  }
}

void HoleFinder::mark(const AVFrame& frame) {
  constexpr int least_side = 16;
  // This is more than a decoder and its threads hold. Pictures pile up only if none comes out.
  constexpr std::size_t most_unchecked = 48;
  if (min(frame.width, frame.height) < least_side) return;
  Luma luma{ReferenceHandle(allocated(av_buffer_ref(frame.buf[0]))),
            frame.data[0],
            frame.linesize[0],
            av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format))->comp[0].step,
            frame.width,
            frame.height};
  luma.for_each_marker([](std::uint8_t* at) { std::ranges::copy(hole_marker, at); });
  const std::lock_guard lock(mutex_);
  unchecked_.push_back(std::move(luma));
  if (unchecked_.size() > most_unchecked) unchecked_.pop_front();
}

bool HoleFinder::finds_hole_up_to(const AVFrame& frame) {
  const std::lock_guard lock(mutex_);
  const auto own = std::ranges::find_if(
      unchecked_, [&](const Luma& luma) { return luma.buffer->data == frame.buf[0]->data; });
  if (own == unchecked_.end()) return false;
  bool has_hole = false;
  for (auto luma = unchecked_.begin(); luma <= own; ++luma) {
    luma->for_each_marker([&](const std::uint8_t* at) {
      has_hole = has_hole || std::memcmp(at, hole_marker.data(), hole_marker.size()) == 0;
    });
  }
  unchecked_.erase(unchecked_.begin(), own + 1);
  return has_hole;
}

void HoleFinder::clear() {
  const std::lock_guard lock(mutex_);
  unchecked_.clear();
}

}  // namespace headrace::video
