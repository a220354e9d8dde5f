// This header runs work that takes several steps over one small item, such as filtering a picture.
#pragma once

#include <headrace/parallel.hpp>
#include <type_traits>

namespace headrace {

/// A team is the threads that share an item: a block of them on the GPU, and a single one on the
/// CPU. All members must make the same calls, and each call ends before the next begins.
struct Team {
  static constexpr int gpu_threads = 256;

  /// Calls `body(i)` for every i below `count`, in any order.
  template <class Body>
  HEADRACE_ANYWHERE void each(int count, Body body) const {
#ifdef __CUDA_ARCH__
    for (int i = threadIdx.x; i < count; i += gpu_threads) body(i);
    __syncthreads();
#else
    for (int i = 0; i < count; ++i) body(i);
#endif
  }

  /// Calls `body(x, y)` for every x below `width` and y below `height`. On the CPU x is the inner
  /// loop, which can be vectorised.
  template <class Body>
  HEADRACE_ANYWHERE void each(int width, int height, Body body) const {
#ifdef __CUDA_ARCH__
    each(width * height, [&](int i) { body(i % width, i / width); });
#else
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) body(x, y);
    }
#endif
  }

  /// Returns the sum of `term(i)` for every i below `count` to every member. The sum has the type
  /// that adding two terms gives, so small integers and flags add up as `int`. Floating-point terms
  /// are added in the same order on both devices, and give the same sum to the last bit.
  template <class Term>
  HEADRACE_ANYWHERE auto sum(int count, Term term) const {
    using Sum = decltype(term(0) + term(0));
    Sum total = 0;
#ifdef __CUDA_ARCH__
    __shared__ Sum warp_totals[gpu_threads / 32];
    for (int i = threadIdx.x; i < count; i += gpu_threads) total += term(i);
    total = warp_sum(total);
    if (threadIdx.x % 32 == 0) warp_totals[threadIdx.x / 32] = total;
    __syncthreads();
    total = 0;
    for (const Sum part : warp_totals) total += part;
    __syncthreads();
#else
    if constexpr (std::is_integral_v<Sum>) {
      for (int i = 0; i < count; ++i) total += term(i);
    } else {
      Sum parts[gpu_threads] = {};
      for (int i = 0; i < count; ++i) parts[i % gpu_threads] += term(i);
      for (Sum* warp = parts; warp != parts + gpu_threads; warp += 32) {
        for (int step = 16; step > 0; step /= 2) {
          for (int lane = 0; lane < step; ++lane) warp[lane] += warp[lane + step];
        }
        total += warp[0];
      }
    }
#endif
    return total;
  }

  /// Has one member call `body()`.
  template <class Body>
  HEADRACE_ANYWHERE void once(Body body) const {
    each(1, [&](int /*only*/) { body(); });
  }
};

inline namespace HEADRACE_PASS {

#if HEADRACE_ON_CUDA

template <class SharedMemory, class Body>
__global__ void __launch_bounds__(Team::gpu_threads) team_kernel(Body body) {
  __shared__ SharedMemory memory;
  body(std::size_t{blockIdx.x}, Team(), memory);
}

#endif

/// Calls `body(i, team, memory)` for every i below `count`. The team shares the `SharedMemory`,
/// which is not initialised and takes at most 47 KiB. `grain` is as in `for_each`.
template <class SharedMemory, class Body>
void for_each_in_teams(Context& context, std::size_t count, Body body,
                       [[maybe_unused]] std::size_t grain) {
#if HEADRACE_ON_CUDA
  launch(context, team_kernel<SharedMemory, Body>, static_cast<unsigned>(count), Team::gpu_threads,
         body);
#else
  const auto work = [body](std::size_t i) {
    SharedMemory memory;
    body(i, Team(), memory);
  };
  for_each(context, count, work, grain);
#endif
}

}  // namespace HEADRACE_PASS
}  // namespace headrace
