#include "video/shots/matching.hpp"

#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "video/shots/matching.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::video::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR

void match_blocks(const Sketch& sought, const SearchArea& area, int* residuals) {
  for (int block = 0; block < Sketch::blocks; ++block) {
    int least = sought.block_energies[block];
    for (int shift = 0; shift < shift_count; ++shift) {
      least = min(least, area.distance(sought.detail.data(), block, shift));
    }
    residuals[block] = least;
  }
}

#else

using Bytes = hn::CappedTag<std::uint8_t, Sketch::width>;
using Sums = hn::Repartition<std::uint64_t, Bytes>;
using Halves = hn::Repartition<std::int32_t, Bytes>;

/// Returns a sum of absolute differences for each eight bytes, which are one row of a block. x86
/// has an instruction for this.
HWY_INLINE hn::Vec<Sums> distances(hn::Vec<Bytes> a, hn::Vec<Bytes> b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return {_mm512_sad_epu8(a.raw, b.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return {_mm256_sad_epu8(a.raw, b.raw)};
#else
  return hn::SumsOf8(hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a)));
#endif
}

void match_blocks(const Sketch& sought, const SearchArea& area, int* residuals) {
  const auto lanes = static_cast<int>(hn::Lanes(Bytes()));
  HWY_ALIGN std::array<std::uint64_t, Sketch::blocks> least{};
  for (int y = 0, block = 0; y < Sketch::height; y += Sketch::block_height) {
    for (int x = 0; x < Sketch::width; x += lanes, block += lanes / Sketch::block_width) {
      auto best = hn::Set(Halves(), INT32_MAX);
      for (int dy = -search_radius_y; dy <= search_radius_y; ++dy) {
        for (int dx = -search_radius_x; dx <= search_radius_x; ++dx) {
          const std::uint8_t* there = &area.pixels[SearchArea::at(x + dx, y + dy)];
          auto sum = hn::Zero(Sums());
          for (int row = 0; row < Sketch::block_height; ++row) {
            sum = hn::Add(
                sum, distances(hn::LoadU(Bytes(), &sought.detail[(y + row) * Sketch::width + x]),
                               hn::LoadU(Bytes(), there + row * SearchArea::pitch)));
          }
          best = hn::Min(best, hn::BitCast(Halves(), sum));
        }
      }
      hn::StoreU(hn::BitCast(Sums(), best), Sums(), &least[block]);
    }
  }
  for (int block = 0; block < Sketch::blocks; ++block) {
    residuals[block] = min<int>(static_cast<int>(least[block]), sought.block_energies[block]);
  }
}

#endif

TripleSums sum_triple(const Sketch& earlier, const Sketch& middle, const Sketch& later) {
  TripleSums sums;
  for (int i = 0; i < Sketch::size; ++i) sums.add(earlier, middle, later, i);
  return sums;
}

}  // namespace headrace::video::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::video {

HWY_EXPORT(match_blocks);
HWY_EXPORT(sum_triple);

void match_blocks(const Sketch& sought, const Sketch& searched,
                  std::span<int, Sketch::blocks> residuals) {
  SearchArea area;
  std::memset(area.pixels, Sketch::flat, sizeof(area.pixels));
  for (int y = 0; y < Sketch::height; ++y) {
    std::memcpy(&area.pixels[SearchArea::at(0, y)], &searched.detail[y * Sketch::width],
                Sketch::width);
  }
  HWY_DYNAMIC_DISPATCH(match_blocks)(sought, area, residuals.data());
}

TripleSums sum_triple(const Sketch& earlier, const Sketch& middle, const Sketch& later) {
  return HWY_DYNAMIC_DISPATCH(sum_triple)(earlier, middle, later);
}

}  // namespace headrace::video
#endif
