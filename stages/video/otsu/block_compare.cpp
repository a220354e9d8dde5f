// Measures how much each block has changed. The result is the least distance from the block's
// histogram in the previous frame to its histogram in this frame or any of its shifts. A distance
// is 255 * L1 / (2 * pixels).
//   distances: {use: video.block_compare, from: blocks}
#include <cstdint>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/frame_tables.hpp>
#include <numeric>

#include "video/otsu/block_geometry.hpp"
#include "video/otsu/histogram_loops.hpp"

using namespace headrace;

namespace {

/// One block's histograms in one frame.
struct CountedBlock {
  const std::uint32_t* counts;
  std::uint64_t pixels;
};

/// Gives the blocks of a batch's frames. Frame -1 is the frame before the batch, which may have
/// another size.
struct FramePairs {
  struct Histograms {
    explicit Histograms(const BlockHistograms& blocks)
        : counts(blocks.counts().data()),
          views(blocks.views),
          grid{{blocks.width, 0}, {blocks.height, 0}} {}

    const std::uint32_t* counts;
    int views;
    video::BlockGrid grid;
  };

  HEADRACE_ANYWHERE CountedBlock block(std::ptrdiff_t frame, int index) const {
    const Histograms& rows = frame < 0 ? before : own;
    const std::size_t offset =
        max<std::ptrdiff_t>(frame, 0) * rows.views * BlockHistograms::view_size;
    return {rows.counts + offset + std::size_t{gray_levels} * index,
            rows.grid.pixels(index % blocks_across, index / blocks_across)};
  }

  Histograms own;
  Histograms before;
  int black;
};

/// Returns one level's term of the L1 distance. Each count is multiplied by the size of the other
/// block, so that the blocks need not be equally large.
HEADRACE_ANYWHERE inline std::uint64_t scaled_difference(std::uint32_t then, std::uint32_t now,
                                                         const CountedBlock& previous,
                                                         const CountedBlock& current) {
  const std::uint64_t a = then * current.pixels;
  const std::uint64_t b = now * previous.pixels;
  return a > b ? a - b : b - a;
}

HEADRACE_ANYWHERE inline std::uint8_t distance_of(std::uint64_t scaled_l1,
                                                  const CountedBlock& previous,
                                                  const CountedBlock& current) {
  return static_cast<std::uint8_t>(255 * scaled_l1 /
                                   max<std::uint64_t>(2 * previous.pixels * current.pixels, 1));
}

/// Returns whether less than a quarter of the block is black, so that it is not part of a bar.
HEADRACE_ANYWHERE inline bool carries_picture(std::uint64_t black_pixels,
                                              const CountedBlock& block) {
  return 4 * black_pixels < block.pixels;
}

#if HEADRACE_ON_CUDA

constexpr int warps = 32;

/// Each thread block compares one frame, and its warps take the picture's blocks in turn.
__global__ void __launch_bounds__(32 * warps)
    compare_frames(FramePairs pairs, std::uint8_t* distances, std::uint64_t* picture) {
  __shared__ unsigned long long mask;
  if (threadIdx.x == 0) mask = 0;
  __syncthreads();
  const std::ptrdiff_t frame = blockIdx.x;
  const int lane = threadIdx.x % 32;
  for (int index = threadIdx.x / 32; index < block_count; index += warps) {
    const CountedBlock previous = pairs.block(frame - 1, index);
    const CountedBlock current = pairs.block(frame, index);
    std::uint32_t then[gray_levels / 32];
    std::uint64_t black = 0;  // The previous block's count is in the high 32 bits.
    for (int k = 0; k < gray_levels / 32; ++k) {
      const int level = 32 * k + lane;
      then[k] = previous.counts[level];
      if (level <= pairs.black) black += (std::uint64_t{then[k]} << 32) + current.counts[level];
    }
    std::uint64_t least = UINT64_MAX;
    for (int view = 0; view < pairs.own.views; ++view) {
      const std::uint32_t* now = current.counts + view * BlockHistograms::view_size;
      std::uint64_t l1 = 0;
      for (int k = 0; k < gray_levels / 32; ++k) {
        l1 += scaled_difference(then[k], now[32 * k + lane], previous, current);
      }
      least = headrace::min(least, warp_sum(l1));
    }
    black = warp_sum(black);
    if (lane != 0) continue;
    distances[frame * block_count + index] = distance_of(least, previous, current);
    if (carries_picture(black >> 32, previous) || carries_picture(black & 0xffffffff, current)) {
      atomicOr(&mask, 1ULL << index);
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) picture[frame] = mask;
}

void compare(Context& context, const FramePairs& pairs, BlockDistances& result) {
  launch(context, compare_frames, result.count, 32 * warps, pairs, result.distances().data(),
         result.picture().data());
}

#else

std::uint64_t scaled_l1(const CountedBlock& previous, const CountedBlock& current, int view) {
  const std::uint32_t* now = current.counts + view * BlockHistograms::view_size;
  if (previous.pixels == current.pixels) {
    return previous.pixels * video::histogram_distance(previous.counts, now);
  }
  std::uint64_t l1 = 0;
  for (int level = 0; level < gray_levels; ++level) {
    l1 += scaled_difference(previous.counts[level], now[level], previous, current);
  }
  return l1;
}

void compare(Context& context, const FramePairs& pairs, BlockDistances& result) {
  const auto is_picture = [&](const CountedBlock& block) {
    return carries_picture(std::reduce(block.counts, block.counts + pairs.black + 1), block);
  };
  const auto compare_frame = [&](std::size_t frame) {
    std::uint64_t mask = 0;
    for (int index = 0; index < block_count; ++index) {
      const CountedBlock previous = pairs.block(static_cast<std::ptrdiff_t>(frame) - 1, index);
      const CountedBlock current = pairs.block(static_cast<std::ptrdiff_t>(frame), index);
      std::uint64_t least = UINT64_MAX;
      for (int view = 0; view < pairs.own.views; ++view) {
        least = min(least, scaled_l1(previous, current, view));
      }
      result.distances()[frame * block_count + index] = distance_of(least, previous, current);
      if (is_picture(previous) || is_picture(current)) mask |= std::uint64_t{1} << index;
    }
    result.picture()[frame] = mask;
  };
  for_each(context, result.count, compare_frame, 16);
}

#endif

struct BlockCompare : Stage {
  Input<BlockHistograms> in{this, "histograms", Need::neighbours};
  Output<BlockDistances> out{this, "distances"};
  Option<int> black{this, "black", 24, "The lightest level that may be part of a black bar",
                    between(0, 255)};

  double cpu_seconds(Workloads work) const override { return 6e-6 * work[0].rows; }

  void process(Context& context) const override {
    const BlockHistograms& blocks = context.get(in);
    const BlockHistograms* before = context.before(in);
    // The stream's first frame is compared with itself.
    const FramePairs pairs{FramePairs::Histograms(blocks),
                           FramePairs::Histograms(before != nullptr ? *before : blocks), black};
    auto result = context.allocate<BlockDistances>(blocks.count);
    compare(context, pairs, result);
    context.put(out, std::move(result));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<BlockCompare>("block_compare",
                             "Measure how much each block changed from the previous frame");
}
