#include "video/otsu/histogram_loops.hpp"

#include <array>
#include <cstring>
#include <headrace/image/frames.hpp>

#include "video/otsu/block_geometry.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "video/otsu/histogram_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::video::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Counts = hn::CappedTag<std::uint32_t, 16>;

/// Neighbouring pixels are often equal, and an increment must wait for the previous increment of
/// the same bin. So the pixels are spread over several banks of bins, which are summed afterwards.
template <std::size_t banks>
HWY_INLINE void count_into(const std::uint8_t* pixels, std::size_t size,
                           std::uint32_t* HWY_RESTRICT bins) {
  std::size_t i = 0;
  for (; i + 8 <= size; i += 8) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < 8; ++k) ++bins[k % banks * gray_levels + pixels[i + k]];
  }
  for (; i < size; ++i) ++bins[i % banks * gray_levels + pixels[i]];
}

template <std::size_t banks>
HWY_INLINE auto sum_banks(const std::uint32_t* bins) {
  auto sum = hn::LoadU(Counts(), bins);
  for (std::size_t bank = 1; bank < banks; ++bank) {
    sum = hn::Add(sum, hn::LoadU(Counts(), bins + bank * gray_levels));
  }
  return sum;
}

void count_levels(std::span<const std::uint8_t> pixels, std::uint32_t* counts) {
  constexpr std::size_t banks = 8;
  HWY_ALIGN std::array<std::uint32_t, banks * gray_levels> bins{};
  count_into<banks>(pixels.data(), pixels.size(), bins.data());
  for (std::size_t level = 0; level < gray_levels; level += hn::Lanes(Counts())) {
    hn::StoreU(sum_banks<banks>(&bins[level]), Counts(), counts + level);
  }
}

constexpr std::size_t cell_banks = 2;
constexpr std::size_t column_size = cell_banks * gray_levels;

/// Handles the horizontal edge between two blocks. `columns` holds the running counts, from the top
/// of the frame, of the blocks' three columns of cells. The block `below` stores these counts. The
/// block `above` subtracts the counts that it stored at its own top edge, which leaves its
/// histogram. Either block may be null.
HWY_INLINE void pass_edge(const std::uint32_t* columns, std::uint32_t* above,
                          std::uint32_t* below) {
  for (std::size_t level = 0; level < gray_levels; level += hn::Lanes(Counts())) {
    const auto so_far = sum_banks<BlockAxis::cells_per_block * cell_banks>(columns + level);
    if (above != nullptr) {
      hn::StoreU(hn::Sub(so_far, hn::LoadU(Counts(), above + level)), Counts(), above + level);
    }
    if (below != nullptr) hn::StoreU(so_far, Counts(), below + level);
  }
}

/// Finishes the blocks of one view above `row`, and starts those of `row`.
void close_row(const BlockGrid& grid, const std::uint32_t* columns, int view, int row,
               std::uint32_t* counts) {
  const int direction_x = ShiftedFrames::direction_x(view);
  for (int column = 0; column < blocks_across; ++column) {
    const auto block = [&](int at) -> std::uint32_t* {
      if (at < 0 || at == blocks_across) return nullptr;
      return counts + view * BlockHistograms::view_size +
             std::size_t{gray_levels} * (at * blocks_across + column);
    };
    pass_edge(columns + BlockAxis::first_cell(column, direction_x) * column_size, block(row - 1),
              block(row));
    if (row > 0) {
      *block(row - 1) +=
          grid.filled(column, row - 1, direction_x, ShiftedFrames::direction_y(view));
    }
  }
}

void count_blocks(const ShiftedFrame& frame, std::uint32_t* counts) {
  const BlockGrid grid{{frame.width, frame.shift_x}, {frame.height, frame.shift_y}};
  HWY_ALIGN std::array<std::uint32_t, BlockAxis::cells * column_size> columns{};
  for (int band = 0; band <= BlockAxis::cells; ++band) {
    for (int view = 0; view < frame.views; ++view) {
      const int cells_down = band - BlockAxis::first_cell(0, ShiftedFrames::direction_y(view));
      if (cells_down < 0 || cells_down % BlockAxis::cells_per_block != 0) continue;
      close_row(grid, columns.data(), view, cells_down / BlockAxis::cells_per_block, counts);
    }
    const int top = grid.y.edge(band);
    const int bottom = band < BlockAxis::cells ? grid.y.edge(band + 1) : top;
    // The band is counted cell by cell, so that the bins in use stay in the L1 cache.
    for (int cell = 0; cell < BlockAxis::cells; ++cell) {
      const int left = grid.x.edge(cell);
      const int width = grid.x.edge(cell + 1) - left;
      for (std::ptrdiff_t y = top; y < bottom; ++y) {
        count_into<cell_banks>(frame.pixels + y * frame.width + left, width,
                               &columns[cell * column_size]);
      }
    }
  }
}

std::uint32_t histogram_distance(const std::uint32_t* a, const std::uint32_t* b) {
  auto sum = hn::Zero(Counts());
  for (std::size_t level = 0; level < gray_levels; level += hn::Lanes(Counts())) {
    const auto first = hn::LoadU(Counts(), a + level);
    const auto second = hn::LoadU(Counts(), b + level);
    sum = hn::Add(sum, hn::Sub(hn::Max(first, second), hn::Min(first, second)));
  }
  return hn::GetLane(hn::SumOfLanes(Counts(), sum));
}

}  // namespace headrace::video::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::video {

HWY_EXPORT(count_levels);
HWY_EXPORT(count_blocks);
HWY_EXPORT(histogram_distance);

void count_levels(std::span<const std::uint8_t> pixels, std::uint32_t* counts) {
  HWY_DYNAMIC_DISPATCH(count_levels)(pixels, counts);
}

void count_blocks(const ShiftedFrame& frame, std::uint32_t* counts) {
  HWY_DYNAMIC_DISPATCH(count_blocks)(frame, counts);
}

std::uint32_t histogram_distance(const std::uint32_t* a, const std::uint32_t* b) {
  return HWY_DYNAMIC_DISPATCH(histogram_distance)(a, b);
}

}  // namespace headrace::video
#endif
