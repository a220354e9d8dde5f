// Counts gray levels in 8 x 8 blocks of each frame, and of its shifts if it has them.
//   blocks: {use: video.block_histogram, from: shifted}
#include <cstdint>
#include <headrace/image/frames.hpp>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/frame_tables.hpp>

#include "video/otsu/block_geometry.hpp"
#include "video/otsu/histogram_loops.hpp"

using namespace headrace;
using video::BlockAxis;
using video::BlockGrid;

namespace {

#if HEADRACE_ON_CUDA

/// A block's three positions touch this many cells along one axis.
constexpr int cells_touched = BlockAxis::cells_per_block + 2;

/// The edges of those cells, for one block and one axis.
struct CellEdges {
  __device__ CellEdges(BlockAxis axis, int block) {
    for (int k = 0; k <= cells_touched; ++k) at[k] = axis.edge(BlockAxis::first_cell(block, 1) + k);
  }
  __device__ int cell_of(int position) const {
    return (position >= at[1]) + (position >= at[2]) + (position >= at[3]) + (position >= at[4]);
  }

  int at[cells_touched + 1];
};

/// Counts a block and its surroundings by cell, reading aligned words of four pixels.
__device__ void count_cells(const std::uint8_t* frame, int width, const CellEdges& x,
                            const CellEdges& y, std::uint32_t* bins) {
  const int words_per_row = (x.at[cells_touched] - x.at[0] + 6) / 4;
  const int words = words_per_row * (y.at[cells_touched] - y.at[0]);
  for (int i = threadIdx.x; i < words; i += gray_levels) {
    const int down = y.at[0] + i / words_per_row;
    const std::uint8_t* row = frame + std::size_t{1} * down * width;
    const int left = x.at[0] -
                     static_cast<int>(reinterpret_cast<std::uintptr_t>(row + x.at[0]) % 4) +
                     i % words_per_row * 4;
    std::uint32_t* band = bins + y.cell_of(down) * cells_touched * gray_levels;
    const int cell = x.cell_of(left);
    if (left >= x.at[0] && left + 4 <= x.at[cells_touched] && cell == x.cell_of(left + 3)) {
      const std::uint32_t word = *reinterpret_cast<const std::uint32_t*>(row + left);
      for (int shift = 0; shift < 32; shift += 8) {
        atomicAdd(&band[cell * gray_levels + (word >> shift & 0xff)], 1U);
      }
    } else {
      for (int at = headrace::max(left, x.at[0]); at < headrace::min(left + 4, x.at[cells_touched]);
           ++at) {
        atomicAdd(&band[x.cell_of(at) * gray_levels + row[at]], 1U);
      }
    }
  }
}

/// Each thread block counts one block of one frame. Each of its threads then sums the cells for one
/// gray level.
__global__ void count_blocks(const std::uint8_t* pixels, BlockGrid grid, int views,
                             std::uint32_t* counts) {
  __shared__ std::uint32_t bins[cells_touched * cells_touched * gray_levels];
  const std::size_t frame = blockIdx.x / block_count;
  const int block = blockIdx.x % block_count;
  const int column = block % blocks_across;
  const int row = block / blocks_across;
  for (int cell = 0; cell < cells_touched * cells_touched; ++cell) {
    bins[cell * gray_levels + threadIdx.x] = 0;
  }
  __syncthreads();
  count_cells(pixels + frame * grid.x.length * grid.y.length, grid.x.length,
              CellEdges(grid.x, column), CellEdges(grid.y, row), bins);
  __syncthreads();
  for (int view = 0; view < views; ++view) {
    const int direction_x = ShiftedFrames::direction_x(view);
    const int direction_y = ShiftedFrames::direction_y(view);
    const int first = BlockAxis::first_cell(0, direction_y) * cells_touched +
                      BlockAxis::first_cell(0, direction_x);
    std::uint32_t sum = threadIdx.x == 0 ? grid.filled(column, row, direction_x, direction_y) : 0;
    for (int down = 0; down < BlockAxis::cells_per_block; ++down) {
      for (int across = 0; across < BlockAxis::cells_per_block; ++across) {
        sum += bins[(first + down * cells_touched + across) * gray_levels + threadIdx.x];
      }
    }
    counts[(frame * views + view) * BlockHistograms::view_size + block * gray_levels +
           threadIdx.x] = sum;
  }
}

void count(Context& context, const GrayFrames& frames, const BlockGrid& grid,
           BlockHistograms& blocks) {
  launch(context, count_blocks, frames.count * block_count, gray_levels, frames.pixels().data(),
         grid, blocks.views, blocks.counts().data());
}

#else

void count(Context& context, const GrayFrames& frames, const BlockGrid& grid,
           BlockHistograms& blocks) {
  const auto count_frame = [&](std::size_t frame) {
    video::count_blocks({frames.pixels().data() + frame * frames.frame_size(), frames.width,
                         frames.height, blocks.views, grid.x.shift, grid.y.shift},
                        &blocks.counts()[frame * blocks.views * BlockHistograms::view_size]);
  };
  for_each(context, frames.count, count_frame, video::frames_per_task(frames.frame_size()));
}

#endif

struct BlockHistogram : Stage {
  Input<GrayFrames> in{this, "frames"};
  Output<BlockHistograms> out{this, "histograms"};

  double cpu_seconds(Workloads work) const override { return 0.35e-9 * work[0].elements; }

  void process(Context& context) const override {
    const GrayFrames& frames = context.get(in);
    const auto* shifted = dynamic_cast<const ShiftedFrames*>(&frames);
    const BlockGrid grid{{frames.width, shifted != nullptr ? shifted->shift_x : 0},
                         {frames.height, shifted != nullptr ? shifted->shift_y : 0}};
    for (const BlockAxis& axis : {grid.x, grid.y}) {
      if (axis.shift < 0 || 2 * axis.shift > axis.length / blocks_across) {
        throw Error("a shift is more than half a block");
      }
    }
    auto blocks = context.allocate<BlockHistograms>(
        frames.count, shifted != nullptr ? ShiftedFrames::views : 1, frames.width, frames.height);
    count(context, frames, grid, blocks);
    context.put(out, std::move(blocks));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<BlockHistogram>("block_histogram",
                               "Count gray levels in 8 x 8 blocks of each frame and its shifts");
}
