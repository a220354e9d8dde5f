// Counts pairs on the CPU. Each thread takes work items by itself, and has its own histogram. SIMD
// vectors compute the bins of one point's pairs with a tile, and a plain loop then counts them.
#include <atomic>

#include "points/pairs/tiles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "points/pairs/on_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::points::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Reals = hn::CappedTag<float, 16>;
using Words = hn::RebindToUnsigned<Reals>;

/// Counts the pairs of two tiles. `histogram` has 2^copy_bits copies of each bin, since
/// neighbouring pairs often share a bin, and an increment must wait for the previous one of the
/// same counter.
template <std::size_t D>
struct TileCounter {
  template <bool is_whole>
  HWY_INLINE void count_row(std::size_t place, const std::array<float, D>& own) const {
    const Reals reals;
    const Words words;
    const std::size_t lanes = hn::Lanes(reals);
    const auto copy = hn::And(hn::Iota(words, 0), hn::Set(words, (1U << copy_bits) - 1));
    const auto zero = hn::BitCast(words, hn::Set(reals, job.zero()));
    const std::size_t skipped = job.is_one_cloud && place >= first ? place + 1 - first : 0;
    HWY_ALIGN std::array<std::uint32_t, tile_size + 16> counters;
    std::size_t found = 0;
    for (std::size_t start = skipped / lanes * lanes; start < tile_size; start += lanes) {
      auto squared = hn::Zero(reals);
      for (std::size_t axis = 0; axis < D; ++axis) {
        const auto gap = hn::Sub(hn::Set(reals, own[axis]), hn::Load(reals, &others[axis][start]));
        squared = hn::MulAdd(gap, gap, squared);
      }
      auto distance = hn::Sqrt(squared);
      auto counts = hn::FirstN(reals, lanes);
      if constexpr (!is_whole) {
        counts = hn::Not(hn::Or(hn::Gt(distance, hn::Set(reals, rounding.outer)),
                                hn::FirstN(reals, skipped - min(skipped, start))));
        if (hn::AllFalse(reals, counts)) continue;
        distance = hn::IfThenElseZero(hn::Lt(distance, hn::Set(reals, rounding.inner)), distance);
      }
      const auto fixed = hn::BitCast(words, hn::Add(distance, hn::Set(reals, rounding.offset)));
      const auto doubtful =
          hn::And(hn::RebindMask(words, counts),
                  hn::Eq(hn::And(fixed, hn::Set(words, rounding.sure_bits)), hn::Zero(words)));
      auto bins = hn::ShiftRightSame(hn::Sub(fixed, zero), job.fraction_bits);
      if (HWY_UNLIKELY(!hn::AllFalse(words, doubtful))) {
        HWY_ALIGN std::array<std::uint32_t, 16> corrected;
        hn::Store(hn::IfThenElse(doubtful, hn::Set(words, ~0U), bins), words, corrected.data());
        correct_doubtful_bins(std::span(corrected).first(lanes), place, first + start);
        bins = hn::Load(words, corrected.data());
      }
      const auto indices = hn::Or(hn::ShiftLeftSame(bins, copy_bits), copy);
      if constexpr (is_whole) {
        hn::Store(indices, words, &counters[found]);
        found += lanes;
      } else {
        found += hn::CompressStore(indices, hn::RebindMask(words, counts), words, &counters[found]);
      }
    }
    std::uint64_t* HWY_RESTRICT to = histogram;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < found; ++i) ++to[counters[i]];
  }

  HWY_NOINLINE void correct_doubtful_bins(std::span<std::uint32_t> bins, std::size_t place,
                                          std::size_t other) const {
    for (std::size_t i = 0; i < bins.size(); ++i) {
      if (bins[i] == ~0U) bins[i] = job.exact_bin(place, other + i);
    }
  }

  const PairJob<D>& job;
  std::uint64_t* histogram;
  int copy_bits;
  std::size_t first;  ///< This is the index of the other tile's first point.
  Rounding rounding;
  HWY_ALIGN_MAX std::array<std::array<float, tile_size>, D> others{};
};

template <std::size_t D>
void count_tiles(const PairJob<D>& job, std::size_t tile, std::size_t other,
                 std::uint64_t* histogram, int copy_bits) {
  TileCounter<D> counter{job, histogram, copy_bits, other * tile_size, job.rounding(tile, other)};
  const PointN<D> middle = job.middle_of(tile);
  for (std::size_t i = 0; i < tile_size; ++i) {
    for (std::size_t axis = 0; axis < D; ++axis) {
      counter.others[axis][i] = job.to_float(job.other, counter.first + i, axis, middle);
    }
  }
  const std::size_t end = min((tile + 1) * tile_size, job.own.rows.size());
  for (std::size_t place = tile * tile_size; place < end; ++place) {
    std::array<float, D> own{};
    for (std::size_t axis = 0; axis < D; ++axis) {
      own[axis] = job.to_float(job.own, place, axis, middle);
    }
    if (counter.rounding.is_whole) {
      counter.template count_row<true>(place, own);
    } else if (job.box_of(job.other, other).squared_min_distance(job.own.points[place]) <=
               job.squared_radius) {
      counter.template count_row<false>(place, own);
    }
  }
}

// Highway dispatches only to plain functions.
void count_3d_tiles(const PairJob<3>& job, std::size_t tile, std::size_t other,
                    std::uint64_t* histogram, int copy_bits) {
  count_tiles(job, tile, other, histogram, copy_bits);
}
void count_8d_tiles(const PairJob<Coordinates::most_dimensions>& job, std::size_t tile,
                    std::size_t other, std::uint64_t* histogram, int copy_bits) {
  count_tiles(job, tile, other, histogram, copy_bits);
}

}  // namespace headrace::points::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::points {

HWY_EXPORT(count_3d_tiles);
HWY_EXPORT(count_8d_tiles);

template <std::size_t D>
void count_pairs(Context& context, const PairJob<D>& job, std::uint64_t first, std::uint64_t end) {
  const int copy_bits = job.bins <= 2048 ? 3 : 0;
  std::atomic<std::uint64_t> next = first;
  const auto work = [&](std::size_t /*thread*/) {
    constexpr std::uint64_t at_once = 4;
    std::vector<std::uint64_t> histogram((job.bins + 1) << copy_bits);
    const auto count = [&](std::uint64_t item) {
      job.each_tile(item, [&](std::size_t other) {
        if constexpr (D == 3) {
          HWY_DYNAMIC_DISPATCH(count_3d_tiles)
          (job, job.tile_of(item), other, histogram.data(), copy_bits);
        } else {
          HWY_DYNAMIC_DISPATCH(count_8d_tiles)
          (job, job.tile_of(item), other, histogram.data(), copy_bits);
        }
      });
    };
    for (std::uint64_t turn = 0; (turn = next.fetch_add(at_once)) < end;) {
      context.keep_going();
      for (const std::uint64_t last = min(turn + at_once, end); turn < last; ++turn) {
        if (job.item_at(turn) < job.items()) count(job.item_at(turn));
      }
    }
    for (std::size_t i = 0; i < job.bins << copy_bits; ++i) {
      if (histogram[i] > 0) atomic_add(job.totals[i >> copy_bits], histogram[i]);
    }
  };
  for_each(context, context.threads(), work, 1);
}

template void count_pairs(Context&, const PairJob<3>&, std::uint64_t, std::uint64_t);
template void count_pairs(Context&, const PairJob<Coordinates::most_dimensions>&, std::uint64_t,
                          std::uint64_t);

}  // namespace headrace::points
#endif
