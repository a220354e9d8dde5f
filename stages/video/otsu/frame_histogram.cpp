// Counts each frame's pixels by gray level.
//   histogram: {use: video.frame_histogram, from: gray}
#include <cstdint>
#include <headrace/image/frames.hpp>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/frame_tables.hpp>
#include <span>

#include "video/otsu/histogram_loops.hpp"

using namespace headrace;

namespace {

#if HEADRACE_ON_CUDA

/// A thread block counts enough pixels that adding its bins to the frame's is a small part of its
/// work.
constexpr std::size_t pixels_per_block = 32U << 10U;

__global__ void count_levels(const std::uint8_t* pixels, std::size_t frame_size,
                             unsigned blocks_per_frame, std::uint32_t* counts) {
  __shared__ std::uint32_t bins[gray_levels];
  bins[threadIdx.x] = 0;
  __syncthreads();

  const std::size_t frame = blockIdx.x / blocks_per_frame;
  const std::size_t offset = blockIdx.x % blocks_per_frame * pixels_per_block;
  const std::uint8_t* start = pixels + frame * frame_size + offset;
  const auto size = static_cast<unsigned>(headrace::min(pixels_per_block, frame_size - offset));
  // A frame of an odd size may start at any address, so the bytes before and after the aligned
  // 16-byte loads are counted singly.
  const unsigned head =
      headrace::min(size, static_cast<unsigned>(-reinterpret_cast<std::uintptr_t>(start) % 16));
  const unsigned loads = (size - head) / 16;
  const unsigned tail = head + 16 * loads;
  if (threadIdx.x < head) atomicAdd(&bins[start[threadIdx.x]], 1U);
  if (tail + threadIdx.x < size) atomicAdd(&bins[start[tail + threadIdx.x]], 1U);
  for (unsigned i = threadIdx.x; i < loads; i += gray_levels) {
    const uint4 sixteen = reinterpret_cast<const uint4*>(start + head)[i];
    for (const unsigned word : {sixteen.x, sixteen.y, sixteen.z, sixteen.w}) {
      for (int shift = 0; shift < 32; shift += 8) atomicAdd(&bins[word >> shift & 0xff], 1U);
    }
  }
  __syncthreads();
  if (bins[threadIdx.x] != 0) {
    atomicAdd(&counts[frame * gray_levels + threadIdx.x], bins[threadIdx.x]);
  }
}

void count(Context& context, const GrayFrames& frames, std::span<std::uint32_t> counts) {
  fill(context, counts, 0U);
  const auto blocks_per_frame =
      static_cast<unsigned>(divide_up(frames.frame_size(), pixels_per_block));
  launch(context, count_levels, frames.count * blocks_per_frame, gray_levels,
         frames.pixels().data(), frames.frame_size(), blocks_per_frame, counts.data());
}

#else

void count(Context& context, const GrayFrames& frames, std::span<std::uint32_t> counts) {
  const std::size_t size = frames.frame_size();
  const auto count_frame = [&](std::size_t frame) {
    video::count_levels(frames.pixels().subspan(frame * size, size), &counts[frame * gray_levels]);
  };
  for_each(context, frames.count, count_frame, video::frames_per_task(size));
}

#endif

struct FrameHistogram : Stage {
  Input<GrayFrames> in{this, "frames"};
  Output<FrameHistograms> out{this, "histograms"};

  double cpu_seconds(Workloads work) const override { return 0.2e-9 * work[0].elements; }

  void process(Context& context) const override {
    const GrayFrames& frames = context.get(in);
    auto histograms = context.allocate<FrameHistograms>(frames.count);
    count(context, frames, histograms.counts());
    context.put(out, std::move(histograms));
  }
};

}  // namespace

HEADRACE_PLUGIN(video, registry) {
  registry.add<FrameHistogram>("frame_histogram", "Count each frame's pixels by gray level");
}
