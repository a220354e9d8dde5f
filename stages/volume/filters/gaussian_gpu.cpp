// The Gaussian on the GPU makes two passes over memory: one along z, and one along y and x through
// shared memory. A thread computes several neighbouring values, so it loads each voxel of their
// common window only once.
#include "volume/filters/filters.hpp"

#if HEADRACE_ON_CUDA
#include <headrace/parallel.hpp>

namespace headrace::volume {
namespace {

/// A thread computes this many values along z or y, and one `float4` along x.
constexpr int outputs_per_thread = 16;
constexpr int quad = 4;
constexpr int max_window = outputs_per_thread + 8 * max_sigma;
constexpr int max_threads = 320;

/// Each radius up to this has kernels of its own, whose loops are unrolled. Those for
/// `fixed_radius` 0 take any radius.
constexpr int max_fixed_radius = 12;

/// Sets sums[i] to the weighted sum of the values from i on. `load(first, count, to)` must fetch at
/// least `count` values from `first` on, and no more than `size`.
template <int fixed_radius, int size, class Load>
__device__ void convolve(const GaussianWeights& weights, Load load, float (&sums)[size]) {
  const int taps = fixed_radius > 0 ? 2 * fixed_radius + 1 : weights.taps();
  float window[2 * size];
  load(0, size, &window[size]);
#pragma unroll
  for (float& sum : sums) sum = 0;
#pragma unroll(fixed_radius > 0 ? max_fixed_radius : 1)
  for (int first = 0; first < taps; first += size) {
#pragma unroll
    for (int i = 0; i < size; ++i) window[i] = window[size + i];
    if (first + 1 < taps) load(first + size, taps - first - 1, &window[size]);
#pragma unroll
    for (int tap = 0; tap < size; ++tap) {
      if (first + tap >= taps) break;
#pragma unroll
      for (int i = 0; i < size; ++i) {
        sums[i] = fmaf(weights.values[first + tap], window[tap + i], sums[i]);
      }
    }
  }
}

/// Convolves values in global memory, of which value i lies at `address_of(i)`.
template <int fixed_radius, class AddressOf>
__device__ void convolve_column(const GaussianWeights& weights, AddressOf address_of,
                                float (&sums)[outputs_per_thread]) {
  const auto load = [&](int first, int count, float* to) {
#pragma unroll
    for (int i = 0; i < outputs_per_thread; ++i) {
      if (i < count) to[i] = __ldg(address_of(first + i));
    }
  };
  convolve<fixed_radius>(weights, load, sums);
}

template <int fixed_radius>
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
  float sums[outputs_per_thread];
  convolve_column<fixed_radius>(
      weights, [&](int i) { return slices[i] + at; }, sums);
  to += first * from.slice_size + at;
#pragma unroll
  for (int i = 0; i < outputs_per_thread; ++i, to += from.slice_size) {
    if (first + i < from.count) *to = sums[i];
  }
}

/// A block computes a tile of `outputs_per_thread` rows of `width` voxels, and has at least one
/// thread for each column. Its rows lie `stride` apart in shared memory, with their margins.
struct Tiling {
  int width;
  int stride;
  int tiles_per_row;
};

template <int fixed_radius>
__global__ void __launch_bounds__(max_threads, fixed_radius > 0 && fixed_radius <= 8 ? 4 : 3)
    along_y_and_x(const __grid_constant__ SlabWithMargins grid,
                  const __grid_constant__ GaussianWeights x,
                  const __grid_constant__ GaussianWeights y, Tiling tiling, Sharpening sharpening,
                  const float* from, float* to) {
  extern __shared__ float4 quads[];
  __shared__ std::uint32_t rows[max_window];
  auto* tile = reinterpret_cast<float*>(quads);
  const int left = blockIdx.x % tiling.tiles_per_row * tiling.width;
  const int top = blockIdx.x / tiling.tiles_per_row * outputs_per_thread;
  const std::size_t slice = blockIdx.y * grid.slice_size;
  for (int i = threadIdx.x; i < outputs_per_thread + 2 * y.radius; i += blockDim.x) {
    rows[i] = reflect_index(top + i - y.radius, grid.height);
  }
  __syncthreads();

  // With two factors of 32 bits, an address takes one instruction.
  const auto row_bytes = static_cast<std::uint32_t>(grid.pitch * sizeof(float));
  for (int column = threadIdx.x; column < tiling.width + 2 * x.radius; column += blockDim.x) {
    const float* own = from + slice + reflect_index(left + column - x.radius, grid.width);
    float sums[outputs_per_thread];
    const auto address_of = [&](int i) {
      return reinterpret_cast<const float*>(reinterpret_cast<const std::byte*>(own) +
                                            std::uint64_t{rows[i]} * row_bytes);
    };
    convolve_column<fixed_radius>(y, address_of, sums);
#pragma unroll
    for (int i = 0; i < outputs_per_thread; ++i) tile[i * tiling.stride + column] = sums[i];
  }
  __syncthreads();

  const int first_row = threadIdx.x * quad / tiling.width;
  const int column = threadIdx.x * quad % tiling.width;
  const int columns = grid.width - left - column;
  if (first_row >= quad || columns <= 0) return;
  const float* voxels = sharpening.is_enabled ? grid.slice(0) : nullptr;
#pragma unroll
  for (int i = 0; i < outputs_per_thread; i += quad) {
    const int row = first_row + i;
    if (top + row >= grid.height) break;
    const auto load = [&](int first, int /*count*/, float* values) {
      const float4 four = quads[(row * tiling.stride + column) / quad + first / quad];
      values[0] = four.x, values[1] = four.y, values[2] = four.z, values[3] = four.w;
    };
    float sums[quad];
    convolve<fixed_radius>(x, load, sums);
    const std::size_t at = slice + (top + row) * grid.pitch + left + column;
    if (!sharpening.is_enabled && columns >= quad &&
        reinterpret_cast<std::uintptr_t>(to + at) % sizeof(float4) == 0) {
      *reinterpret_cast<float4*>(to + at) = {sums[0], sums[1], sums[2], sums[3]};
      continue;
    }
#pragma unroll
    for (int n = 0; n < quad; ++n) {
      if (n >= columns) break;
      to[at + n] =
          sharpening.is_enabled ? sharpening.apply(__ldg(voxels + at + n), sums[n]) : sums[n];
    }
  }
}

template <int... radii>
auto kernels_for(int radius, std::integer_sequence<int, radii...> /*all*/) {
  const std::array kernels = {std::pair(&along_z<radii>, &along_y_and_x<radii>)...};
  return kernels[radius <= max_fixed_radius ? radius : 0];
}

auto kernels_for(int radius) {
  return kernels_for(radius, std::make_integer_sequence<int, max_fixed_radius + 1>());
}

}  // namespace

void smooth(Context& context, const SlabWithMargins& from,
            const std::array<GaussianWeights, 3>& weights, Sharpening sharpening, float* to) {
  const auto& [x, y, z] = weights;
  float* smoothed_along_z = context.scratch<float>(from.count * from.slice_size).data();
  launch(
      context, kernels_for(z.radius).first,
      dim3(divide_up<std::size_t>(from.slice_size, 256), divide_up(from.count, outputs_per_thread)),
      256, from, z, smoothed_along_z);

  // This limit keeps a block's shared memory under 48 KiB, even with the widest margins.
  constexpr int max_tile_width = max_threads - outputs_per_thread;
  const int tiles_per_row = divide_up(from.width, max_tile_width);
  const int width = divide_up(from.width, tiles_per_row * quad) * quad;
  const Tiling tiling{width, divide_up(width + 2 * x.radius, quad) * quad, tiles_per_row};
  const unsigned threads = min(divide_up(tiling.stride, 32) * 32, max_threads);
  launch(context, kernels_for(x.radius == y.radius ? x.radius : 0).second,
         dim3(tiles_per_row * divide_up(from.height, outputs_per_thread), from.count),
         {threads, outputs_per_thread * tiling.stride * sizeof(float)}, from, x, y, tiling,
         sharpening, smoothed_along_z, to);
}

}  // namespace headrace::volume
#endif
