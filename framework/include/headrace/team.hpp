// For work that takes several steps over one small item, such as a picture that is filtered.
#pragma once

#include <headrace/parallel.hpp>

namespace headrace {

/// The threads that share an item: a block of them on the GPU, and a single one on the CPU.
/// All of them must make the same calls, and each call ends before the next begins.
struct Team {
  static constexpr int gpu_threads = 256;

  /// Calls `body(i)` for every i below `count`, in no order.
  template <class Body>
  HEADRACE_ANYWHERE void each(int count, Body body) const {
#ifdef __CUDA_ARCH__
    for (int i = threadIdx.x; i < count; i += gpu_threads) body(i);
    __syncthreads();
#else
    for (int i = 0; i < count; ++i) body(i);
#endif
  }

  /// Calls `body(x, y)`. On the CPU x is the inner loop, which can be vectorised.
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

  /// The sum of `term(i)`, for every member.
  template <class Term>
  HEADRACE_ANYWHERE int sum(int count, Term term) const {
    int own = 0;
#ifdef __CUDA_ARCH__
    __shared__ int parts[gpu_threads / 32];
    for (int i = threadIdx.x; i < count; i += gpu_threads) own += term(i);
    for (int step = 16; step > 0; step /= 2) own += __shfl_down_sync(~0U, own, step);
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = own;
    __syncthreads();
    own = 0;
    for (const int part : parts) own += part;
    __syncthreads();
#else
    for (int i = 0; i < count; ++i) own += term(i);
#endif
    return own;
  }

  /// Has one member call `body()`.
  template <class Body>
  HEADRACE_ANYWHERE void once(Body body) const {
    each(1, [&](int /*only*/) { body(); });
  }
};

#if HEADRACE_ON_CUDA

template <class Desk, class Body>
__global__ void __launch_bounds__(Team::gpu_threads) team_kernel(Body body) {
  __shared__ Desk desk;
  body(std::size_t{blockIdx.x}, Team(), desk);
}

#endif

/// Calls `body(i, team, desk)` for every i below `count`. The team shares the `Desk`, which is not
/// initialised and takes at most 47 KiB. `grain` is as in `for_each`.
template <class Desk, class Body>
void for_each_in_teams(Context& context, std::size_t count, Body body,
                       [[maybe_unused]] std::size_t grain) {
#if HEADRACE_ON_CUDA
  launch(context, team_kernel<Desk, Body>, static_cast<unsigned>(count), Team::gpu_threads, body);
#else
  const auto work = [body](std::size_t i) {
    Desk desk;
    body(i, Team(), desk);
  };
  for_each(context, count, work, grain);
#endif
}

}  // namespace headrace
