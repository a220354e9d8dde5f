// How much each block has changed: the least distance from its histogram in the previous frame to
// its histogram in this frame or any of its shifts, as 255 * L1 / (2 * pixels).
//   distances: {use: video.block_compare, from: blocks}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/frame_tables.hpp>
#include <numeric>

#include "video/otsu/block_geometry.hpp"
#include "video/otsu/histogram_loops.hpp"

using namespace headrace;

namespace {

/// One block's histograms in one frame.
struct Block {
  const std::uint32_t* counts;
  std::uint64_t pixels;
};

/// A batch's frames, and as frame -1 the one before, which may be of another size.
struct FramePairs {
  struct Rows {
    explicit Rows(const BlockHistograms& blocks)
        : counts(blocks.counts().data()),
          views(blocks.views),
          grid{{blocks.width, 0}, {blocks.height, 0}} {}

    const std::uint32_t* counts;
    int views;
    video::BlockGrid grid;
  };

  HEADRACE_ANYWHERE Block block(std::ptrdiff_t frame, int index) const {
    const Rows& rows = frame < 0 ? before : own;
    const std::size_t offset =
        max<std::ptrdiff_t>(frame, 0) * rows.views * BlockHistograms::view_size;
    return {rows.counts + offset + std::size_t{gray_levels} * index,
            rows.grid.pixels(index % blocks_across, index / blocks_across)};
  }

  Rows own;
  Rows before;
  int black;
};

/// One level's share of L1, scaled by both blocks' sizes so that they need not be equal.
HEADRACE_ANYWHERE inline std::uint64_t scaled_gap(std::uint32_t then, std::uint32_t now,
                                                  const Block& old, const Block& young) {
  const std::uint64_t a = then * young.pixels;
  const std::uint64_t b = now * old.pixels;
  return a > b ? a - b : b - a;
}

HEADRACE_ANYWHERE inline std::uint8_t distance_of(std::uint64_t scaled_l1, const Block& old,
                                                  const Block& young) {
  return static_cast<std::uint8_t>(255 * scaled_l1 /
                                   max<std::uint64_t>(2 * old.pixels * young.pixels, 1));
}

HEADRACE_ANYWHERE inline bool carries_picture(std::uint64_t black_pixels, const Block& block) {
  return 4 * black_pixels < block.pixels;
}

#if HEADRACE_ON_CUDA

constexpr int warps = 32;

/// A thread block a frame, and a warp for each of its blocks in turn.
__global__ void __launch_bounds__(32 * warps)
    compare_frames(FramePairs pairs, std::uint8_t* distances, std::uint64_t* picture) {
  __shared__ unsigned long long mask;
  if (threadIdx.x == 0) mask = 0;
  __syncthreads();
  const std::ptrdiff_t frame = blockIdx.x;
  const int lane = threadIdx.x % 32;
  for (int index = threadIdx.x / 32; index < block_count; index += warps) {
    const Block old = pairs.block(frame - 1, index);
    const Block young = pairs.block(frame, index);
    std::uint32_t then[gray_levels / 32];
    std::uint64_t black = 0;  // The old block's in the high half.
    for (int k = 0; k < gray_levels / 32; ++k) {
      const int level = 32 * k + lane;
      then[k] = old.counts[level];
      if (level <= pairs.black) black += (std::uint64_t{then[k]} << 32) + young.counts[level];
    }
    std::uint64_t least = UINT64_MAX;
    for (int view = 0; view < pairs.own.views; ++view) {
      const std::uint32_t* now = young.counts + view * BlockHistograms::view_size;
      std::uint64_t l1 = 0;
      for (int k = 0; k < gray_levels / 32; ++k) {
        l1 += scaled_gap(then[k], now[32 * k + lane], old, young);
      }
      least = headrace::min(least, warp_sum(l1));
    }
    black = warp_sum(black);
    if (lane != 0) continue;
    distances[frame * block_count + index] = distance_of(least, old, young);
    if (carries_picture(black >> 32, old) || carries_picture(black & 0xffffffff, young)) {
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

std::uint64_t scaled_l1(const Block& old, const Block& young, int view) {
  const std::uint32_t* now = young.counts + view * BlockHistograms::view_size;
  if (old.pixels == young.pixels) return old.pixels * video::histogram_distance(old.counts, now);
  std::uint64_t l1 = 0;
  for (int level = 0; level < gray_levels; ++level) {
    l1 += scaled_gap(old.counts[level], now[level], old, young);
  }
  return l1;
}

void compare(Context& context, const FramePairs& pairs, BlockDistances& result) {
  const auto lit = [&](const Block& block) {
    return carries_picture(std::reduce(block.counts, block.counts + pairs.black + 1), block);
  };
  const auto compare_frame = [&](std::size_t frame) {
    std::uint64_t mask = 0;
    for (int index = 0; index < block_count; ++index) {
      const Block old = pairs.block(static_cast<std::ptrdiff_t>(frame) - 1, index);
      const Block young = pairs.block(static_cast<std::ptrdiff_t>(frame), index);
      std::uint64_t least = UINT64_MAX;
      for (int view = 0; view < pairs.own.views; ++view) {
        least = min(least, scaled_l1(old, young, view));
      }
      result.distances()[frame * block_count + index] = distance_of(least, old, young);
      if (lit(old) || lit(young)) mask |= std::uint64_t{1} << index;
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
    const FramePairs pairs{FramePairs::Rows(blocks),
                           FramePairs::Rows(before != nullptr ? *before : blocks), black};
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
