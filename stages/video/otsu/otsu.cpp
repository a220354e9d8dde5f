// Finds the gray level that best divides each frame into dark and light, by Otsu's method. Pixels
// at that level count as dark.
//   threshold: {use: video.otsu, from: histogram}
#include <cstdint>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/frame_tables.hpp>
#include <span>

using namespace headrace;

namespace {

struct ClassSums {
  std::uint64_t pixels = 0;
  std::uint64_t levels = 0;  ///< The sum of the pixels' levels.

  HEADRACE_ANYWHERE void add(int level, std::uint32_t count) {
    pixels += count;
    levels += std::uint64_t{count} * level;
  }
};

/// Takes the levels in rising order, and keeps the first one with the greatest variance between the
/// dark and light classes.
struct ThresholdSearch {
  HEADRACE_ANYWHERE void try_level(int level, std::uint32_t count) {
    dark.add(level, count);
    if (count == 0 || dark.pixels == all.pixels) return;
    // The difference is exact in integers, and is then only multiplied and divided, so that both
    // devices round alike.
    const auto gap = static_cast<double>(all.levels * dark.pixels - dark.levels * all.pixels);
    const double variance =
        gap * gap / static_cast<double>(dark.pixels * (all.pixels - dark.pixels));
    if (variance > best_variance) {
      best_variance = variance;
      best_level = level;
    }
  }

  ClassSums all;
  ClassSums dark;
  double best_variance = 0;
  int best_level = 0;
};

#if HEADRACE_ON_CUDA

constexpr unsigned whole_warp = 0xffffffff;
constexpr int levels_per_lane = gray_levels / 32;

/// Each warp searches one frame. Each lane tries eight levels, starting from the sums over all
/// lower levels.
__global__ void search_frames(const std::uint32_t* counts, std::uint8_t* thresholds) {
  const int first = threadIdx.x * levels_per_lane;
  std::uint32_t own_counts[levels_per_lane];
  ClassSums own;
  for (int k = 0; k < levels_per_lane; ++k) {
    own_counts[k] = counts[std::size_t{blockIdx.x} * gray_levels + first + k];
    own.add(first + k, own_counts[k]);
  }
  ClassSums through = own;
  for (int step = 1; step < 32; step *= 2) {
    const ClassSums lower{__shfl_up_sync(whole_warp, through.pixels, step),
                          __shfl_up_sync(whole_warp, through.levels, step)};
    if (threadIdx.x >= step) {
      through = {through.pixels + lower.pixels, through.levels + lower.levels};
    }
  }
  ThresholdSearch search{
      {__shfl_sync(whole_warp, through.pixels, 31), __shfl_sync(whole_warp, through.levels, 31)},
      {through.pixels - own.pixels, through.levels - own.levels}};
  for (int k = 0; k < levels_per_lane; ++k) search.try_level(first + k, own_counts[k]);
  for (int step = 1; step < 32; step *= 2) {
    const double variance = __shfl_down_sync(whole_warp, search.best_variance, step);
    const int level = __shfl_down_sync(whole_warp, search.best_level, step);
    if (variance > search.best_variance) search = {{}, {}, variance, level};
  }
  if (threadIdx.x == 0) thresholds[blockIdx.x] = static_cast<std::uint8_t>(search.best_level);
}

void search(Context& context, std::span<const std::uint32_t> counts,
            std::span<std::uint8_t> thresholds) {
  launch(context, search_frames, thresholds.size(), 32, counts.data(), thresholds.data());
}

#else

void search(Context& context, std::span<const std::uint32_t> counts,
            std::span<std::uint8_t> thresholds) {
  const auto search_frame = [=](std::size_t frame) {
    const std::uint32_t* own = &counts[frame * gray_levels];
    ThresholdSearch search;
    for (int level = 0; level < gray_levels; ++level) search.all.add(level, own[level]);
    for (int level = 0; level < gray_levels; ++level) search.try_level(level, own[level]);
    thresholds[frame] = static_cast<std::uint8_t>(search.best_level);
  };
  for_each(context, thresholds.size(), search_frame, 128);
}

#endif

struct Otsu : Stage {
  Input<FrameHistograms> in{this, "histograms"};
  Output<FrameThresholds> out{this, "thresholds"};

  double cpu_seconds(Workloads work) const override { return 1e-6 * work[0].rows; }

  void process(Context& context) const override {
    const FrameHistograms& histograms = context.get(in);
    auto thresholds = context.allocate<FrameThresholds>(histograms.count);
    search(context, histograms.counts(), thresholds.levels());
    context.put(out, std::move(thresholds));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) { registry.add<Otsu>("otsu", "Find each frame's Otsu threshold"); }
