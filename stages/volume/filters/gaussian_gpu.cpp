// The Gaussian on the GPU makes two passes over memory: one along z, and one along y and x through
// shared memory. In both, a thread computes 16 neighbouring values, so it loads each voxel of their
// common window only once.
#include "volume/filters/filters.hpp"

#if HEADRACE_ON_CUDA
#include <headrace/parallel.hpp>

namespace headrace::volume {
namespace {

constexpr int outputs_per_thread = 16;
constexpr int max_window = outputs_per_thread + 8 * max_sigma;
constexpr int max_threads = 320;

using Sums = float[outputs_per_thread];

/// Sets sums[i] to the weighted sum of `load(i)`, `load(i + 1)` and so on.
template <class Load>
__device__ void convolve(const GaussianWeights& weights, Load load, Sums& sums) {
  float window[2 * outputs_per_thread];
#pragma unroll
  for (int i = 0; i < outputs_per_thread; ++i) {
    sums[i] = 0;
    window[outputs_per_thread + i] = load(i);
  }
  for (int first = 0; first < weights.taps(); first += outputs_per_thread) {
#pragma unroll
    for (int i = 0; i < outputs_per_thread; ++i) {
      window[i] = window[outputs_per_thread + i];
      if (first + i + 1 < weights.taps()) {
        window[outputs_per_thread + i] = load(first + outputs_per_thread + i);
      }
    }
#pragma unroll
    for (int tap = 0; tap < outputs_per_thread; ++tap) {
      if (first + tap >= weights.taps()) break;
#pragma unroll
      for (int i = 0; i < outputs_per_thread; ++i) {
        sums[i] = fmaf(weights.values[first + tap], window[tap + i], sums[i]);
      }
    }
  }
}

__global__ void along_z(const __grid_constant__ SlabWithMargins from,
                        const __grid_constant__ GaussianWeights weights, float* to) {
  __shared__ const float* slices[max_window];
  const int first = blockIdx.y * outputs_per_thread;
  for (int i = threadIdx.x; i < outputs_per_thread + 2 * weights.radius; i += blockDim.x) {
    slices[i] = from.slice(first + i - weights.radius);
  }
  __syncthreads();
  const std::size_t at = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (at >= from.slice_size) return;
  Sums sums;
  convolve(
      weights, [&](int i) { return __ldg(slices[i] + at); }, sums);
#pragma unroll
  for (int i = 0; i < outputs_per_thread; ++i) {
    if (first + i < from.count) to[(first + i) * from.slice_size + at] = sums[i];
  }
}

/// A block computes a tile of `outputs_per_thread` rows of `width` voxels, and has at least one
/// thread for each column.
struct Tiling {
  __host__ __device__ int stride(const GaussianWeights& x) const {
    return (width + 2 * x.radius) | 1;
  }

  int width;
  int tiles_per_row;
};

__global__ void __launch_bounds__(max_threads, 3)
    along_y_and_x(const __grid_constant__ SlabWithMargins grid,
                  const __grid_constant__ GaussianWeights x,
                  const __grid_constant__ GaussianWeights y, Tiling tiling, Sharpening sharpening,
                  const float* from, float* to) {
  extern __shared__ float tile[];
  __shared__ std::size_t rows[max_window];
  const int left = blockIdx.x % tiling.tiles_per_row * tiling.width;
  const int top = blockIdx.x / tiling.tiles_per_row * outputs_per_thread;
  const int stride = tiling.stride(x);
  const std::size_t slice = blockIdx.y * grid.slice_size;
  for (int i = threadIdx.x; i < outputs_per_thread + 2 * y.radius; i += blockDim.x) {
    rows[i] = slice + reflect_index(top + i - y.radius, grid.height) * grid.pitch;
  }
  __syncthreads();

  Sums sums;
  for (int column = threadIdx.x; column < tiling.width + 2 * x.radius; column += blockDim.x) {
    const float* own = from + reflect_index(left + column - x.radius, grid.width);
    convolve(
        y, [&](int i) { return __ldg(own + rows[i]); }, sums);
#pragma unroll
    for (int i = 0; i < outputs_per_thread; ++i) tile[i * stride + column] = sums[i];
  }
  __syncthreads();

  // Neighbouring threads take neighbouring rows, which an odd stride puts in different banks.
  const int thread = threadIdx.x;
  float* part = &tile[thread % outputs_per_thread * stride +
                      thread / outputs_per_thread * outputs_per_thread];
  if (thread < tiling.width) {
    convolve(
        x, [&](int i) { return part[i]; }, sums);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < outputs_per_thread; ++i) {
    if (thread < tiling.width) part[i] = sums[i];
  }
  __syncthreads();

  if (thread >= tiling.width || left + thread >= grid.width) return;
  const float* voxels = grid.slice(0);
#pragma unroll
  for (int i = 0; i < outputs_per_thread; ++i) {
    if (top + i >= grid.height) break;
    const std::size_t at = slice + (top + i) * grid.pitch + left + thread;
    const float smooth = tile[i * stride + thread];
    to[at] = sharpening.is_enabled ? sharpening.apply(__ldg(voxels + at), smooth) : smooth;
  }
}

}  // namespace

void smooth(Context& context, const SlabWithMargins& from,
            const std::array<GaussianWeights, 3>& weights, Sharpening sharpening, float* to) {
  float* smoothed_along_z = context.scratch<float>(from.count * from.slice_size).data();
  launch(
      context, along_z,
      dim3(divide_up<std::size_t>(from.slice_size, 256), divide_up(from.count, outputs_per_thread)),
      256, from, weights[2], smoothed_along_z);

  // This limit keeps a block's shared memory under 48 KiB, even with the widest margins.
  constexpr int max_tile_width = max_threads - outputs_per_thread;
  const int tiles_per_row = divide_up(from.width, max_tile_width);
  const Tiling tiling{
      divide_up(from.width, tiles_per_row * outputs_per_thread) * outputs_per_thread,
      tiles_per_row};
  const unsigned threads =
      min(divide_up(tiling.width + 2 * weights[0].radius, 32) * 32, max_threads);
  launch(context, along_y_and_x,
         dim3(tiles_per_row * divide_up(from.height, outputs_per_thread), from.count),
         {threads, outputs_per_thread * tiling.stride(weights[0]) * sizeof(float)}, from,
         weights[0], weights[1], tiling, sharpening, smoothed_along_z, to);
}

}  // namespace headrace::volume
#endif
