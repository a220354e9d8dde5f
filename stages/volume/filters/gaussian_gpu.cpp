// Two passes over memory: one along z, and one along y and x through shared memory. In each a
// thread makes 16 neighbouring values, and so loads each voxel of their window once.
#include "volume/filters/filters.hpp"

#if HEADRACE_ON_CUDA
namespace headrace::volume {
namespace {

constexpr int stretch = 16;
constexpr int most_window = stretch + 8 * most_sigma;
constexpr int most_threads = 320;

using Sums = float[stretch];

/// sums[i] is the weighted sum of `load(i)`, `load(i + 1)` and so on.
template <class Load>
__device__ void slide(const Weights& weights, Load load, Sums& sums) {
  float window[2 * stretch];
#pragma unroll
  for (int i = 0; i < stretch; ++i) {
    sums[i] = 0;
    window[stretch + i] = load(i);
  }
  for (int first = 0; first < weights.taps(); first += stretch) {
#pragma unroll
    for (int i = 0; i < stretch; ++i) {
      window[i] = window[stretch + i];
      if (first + i + 1 < weights.taps()) window[stretch + i] = load(first + stretch + i);
    }
#pragma unroll
    for (int tap = 0; tap < stretch; ++tap) {
      if (first + tap >= weights.taps()) break;
#pragma unroll
      for (int i = 0; i < stretch; ++i) {
        sums[i] = fmaf(weights.values[first + tap], window[tap + i], sums[i]);
      }
    }
  }
}

__global__ void along_z(const __grid_constant__ Surroundings from,
                        const __grid_constant__ Weights weights, float* to) {
  __shared__ const float* slices[most_window];
  const int first = blockIdx.y * stretch;
  for (int i = threadIdx.x; i < stretch + 2 * weights.radius; i += blockDim.x) {
    slices[i] = from.slice(first + i - weights.radius);
  }
  __syncthreads();
  const std::size_t at = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (at >= from.slice_size) return;
  Sums sums;
  slide(
      weights, [&](int i) { return __ldg(slices[i] + at); }, sums);
#pragma unroll
  for (int i = 0; i < stretch; ++i) {
    if (first + i < from.count) to[(first + i) * from.slice_size + at] = sums[i];
  }
}

/// A block makes `stretch` rows of `width` voxels, and has at least a thread for each column.
struct Tiling {
  __host__ __device__ int stride(const Weights& x) const { return (width + 2 * x.radius) | 1; }

  int width;
  int across;
};

__global__ void __launch_bounds__(most_threads, 3)
    along_y_and_x(const __grid_constant__ Surroundings grid, const __grid_constant__ Weights x,
                  const __grid_constant__ Weights y, Tiling tiling, Ending ending,
                  const float* from, float* to) {
  extern __shared__ float tile[];
  __shared__ std::size_t rows[most_window];
  const int left = blockIdx.x % tiling.across * tiling.width;
  const int top = blockIdx.x / tiling.across * stretch;
  const int stride = tiling.stride(x);
  const std::size_t slice = blockIdx.y * grid.slice_size;
  for (int i = threadIdx.x; i < stretch + 2 * y.radius; i += blockDim.x) {
    rows[i] = slice + reflected(top + i - y.radius, grid.height) * grid.pitch;
  }
  __syncthreads();

  Sums sums;
  for (int column = threadIdx.x; column < tiling.width + 2 * x.radius; column += blockDim.x) {
    const float* own = from + reflected(left + column - x.radius, grid.width);
    slide(
        y, [&](int i) { return __ldg(own + rows[i]); }, sums);
#pragma unroll
    for (int i = 0; i < stretch; ++i) tile[i * stride + column] = sums[i];
  }
  __syncthreads();

  // Neighbouring threads take neighbouring rows, which an odd stride puts in different banks.
  const int thread = threadIdx.x;
  float* part = &tile[thread % stretch * stride + thread / stretch * stretch];
  if (thread < tiling.width) {
    slide(
        x, [&](int i) { return part[i]; }, sums);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < stretch; ++i) {
    if (thread < tiling.width) part[i] = sums[i];
  }
  __syncthreads();

  if (thread >= tiling.width || left + thread >= grid.width) return;
  const float* voxels = grid.slice(0);
#pragma unroll
  for (int i = 0; i < stretch; ++i) {
    if (top + i >= grid.height) break;
    const std::size_t at = slice + (top + i) * grid.pitch + left + thread;
    const float smooth = tile[i * stride + thread];
    to[at] = ending.sharpens ? ending.sharpened(__ldg(voxels + at), smooth) : smooth;
  }
}

}  // namespace

void smooth(Context& context, const Surroundings& from, const std::array<Weights, 3>& weights,
            Ending ending, float* to) {
  float* between = context.scratch<float>(from.count * from.slice_size).data();
  launch(context, along_z,
         dim3(divide_up<std::size_t>(from.slice_size, 256), divide_up(from.count, stretch)), 256,
         from, weights[2], between);

  // With the widest margins, a block then has under 48 KiB.
  constexpr int widest = most_threads - stretch;
  const int across = divide_up(from.width, widest);
  const Tiling tiling{divide_up(from.width, across * stretch) * stretch, across};
  const unsigned threads =
      min(divide_up(tiling.width + 2 * weights[0].radius, 32) * 32, most_threads);
  launch(context, along_y_and_x, dim3(across * divide_up(from.height, stretch), from.count),
         {threads, stretch * tiling.stride(weights[0]) * sizeof(float)}, from, weights[0],
         weights[1], tiling, ending, between, to);
}

}  // namespace headrace::volume
#endif
