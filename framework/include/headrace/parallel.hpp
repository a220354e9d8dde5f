// This header declares loops and whole-array operations that run on the stage's device.
#pragma once

#include <cstdint>
#include <headrace/context.hpp>
#include <span>
#include <type_traits>

#if HEADRACE_ON_CUDA
#include <cuda_runtime.h>
#endif

namespace headrace {

/// Sorts `keys`, which must fit in `bits` bits, and moves `values` with them. The sort is stable.
/// `Key` is `std::uint32_t` or `std::uint64_t`. Throws an `Error` if the two arrays differ in
/// length, or if there are 2^32 keys or more.
template <class Key>
HEADRACE_API void sort(Context& context, std::span<Key> keys, std::span<std::uint32_t> values,
                       int bits = 8 * sizeof(Key));

/// Replaces each value by the sum of those before it, which is an exclusive prefix sum. `T` is
/// `std::uint32_t` or `std::uint64_t`.
template <class T>
HEADRACE_API void scan(Context& context, std::span<T> values);

enum class Reduction : std::uint8_t { sum, least, most };

/// Reduces `values` to one, and returns its address in scratch memory on the stage's device.
/// `Context::read` fetches it. If there are no values, `sum` gives 0, `least` the type's largest
/// value and `most` its lowest. `T` is `std::uint32_t`, `std::uint64_t`, `float` or `double`.
template <class T>
HEADRACE_API const T* reduce(Context& context, std::span<const T> values, Reduction reduction);

inline namespace HEADRACE_PASS {

#if HEADRACE_ON_CUDA

/// Returns a property of the stage's GPU, such as `cudaDevAttrMultiProcessorCount`.
inline int gpu_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&value, attribute, device);
  return value;
}

/// A `BlockShape` gives a block's threads and the size of its `extern __shared__` array. A block
/// may have `cudaDevAttrMaxSharedMemoryPerBlockOptin` bytes, which are at least 64 KiB on every
/// GPU.
struct BlockShape {
  BlockShape(dim3 its_threads, std::size_t bytes = 0) : threads(its_threads), shared_bytes(bytes) {}
  BlockShape(unsigned its_threads, std::size_t bytes = 0) : BlockShape(dim3(its_threads), bytes) {}

  dim3 threads;
  std::size_t shared_bytes;
};

/// Queues a kernel on the stage's stream, or does nothing if the grid is empty. Throws an `Error`
/// if CUDA refuses the launch.
template <class... Parameters, class... Arguments>
void launch(Context& context, void (*kernel)(Parameters...), dim3 grid, BlockShape block,
            Arguments... arguments) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  if (block.shared_bytes > 48U << 10U) {
    // All threads share a kernel's limit, so each must set the same one.
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, kernel);
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) -
                             static_cast<int>(attributes.sharedSizeBytes));
  }
  kernel<<<grid, block.threads, block.shared_bytes, context.stream()>>>(arguments...);
  const cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) throw Error(std::string("CUDA: ") + cudaGetErrorString(status));
}

/// Returns the sum of `value` over the 32 threads of a warp to each of them. All 32 must call it.
template <class T>
__device__ T warp_sum(T value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  return value;
}

template <class Body>
__global__ void for_each_kernel(std::size_t count, Body body) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += step) {
    body(i);
  }
}

#endif

/// Calls `body(i)` for every i below `count`, in parallel and in any order. Mark the body
/// `HEADRACE_ANYWHERE` and capture by value. On the GPU the calls are only queued. `grain` is the
/// number of calls that are worth handing to another CPU thread, so lower it for a costly body.
template <class Body>
void for_each(Context& context, std::size_t count, Body body,
              [[maybe_unused]] std::size_t grain = 1U << 16U) {
#if HEADRACE_ON_CUDA
  constexpr std::size_t threads = 256;
  constexpr std::size_t most_blocks = 1U << 14U;
  const auto blocks = static_cast<unsigned>(headrace::min(divide_up(count, threads), most_blocks));
  launch(context, for_each_kernel<Body>, blocks, threads, count, body);
#else
  context.split(count, grain, [&body](std::size_t first, std::size_t end) {
    // No store can alias a local copy's captures, which lets the loop vectorise.
    const Body local = body;
    for (std::size_t i = first; i < end; ++i) local(i);
  });
#endif
}

/// Atomically lowers `place` to `value` if that is less. Use the atomic functions where several
/// calls of a `for_each` body write to one place. `T` is unsigned, with 32 or 64 bits.
template <class T>
HEADRACE_ANYWHERE void atomic_min(T& place, T value) {
#ifdef __CUDA_ARCH__
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  if (value < place) atomicMin(reinterpret_cast<Word*>(&place), static_cast<Word>(value));
#else
  T seen = __atomic_load_n(&place, __ATOMIC_RELAXED);
  while (value < seen && !__atomic_compare_exchange_n(&place, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
#endif
}

HEADRACE_ANYWHERE inline void atomic_add(std::uint64_t& place, std::uint64_t amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(&place), amount);
#else
  __atomic_fetch_add(&place, amount, __ATOMIC_RELAXED);
#endif
}

HEADRACE_ANYWHERE inline void atomic_or(std::uint32_t& place, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(&place, bits);
#else
  if ((__atomic_load_n(&place, __ATOMIC_RELAXED) & bits) != bits) {
    __atomic_fetch_or(&place, bits, __ATOMIC_RELAXED);
  }
#endif
}

/// Sets every element of `values`, which are on the stage's device, to `value`.
template <class T>
void fill(Context& context, std::span<T> values, T value) {
  for_each(context, values.size(), [=] HEADRACE_ANYWHERE(std::size_t i) { values[i] = value; });
}

/// Returns scratch memory with `value` in each of its `count` elements.
template <class T>
std::span<T> filled(Context& context, std::size_t count, T value) {
  const std::span<T> values = context.scratch<T>(count);
  fill(context, values, value);
  return values;
}

/// Returns every i below `count` for which `test(i)` is true, in ascending order, as a buffer of
/// `std::uint32_t`. On the GPU this waits for the work that has been queued.
template <class Test>
Buffer indices_where(Context& context, std::size_t count, Test test) {
  Buffer working = context.buffer<std::uint32_t>(count + 1);
  const auto ranks = working.as<std::uint32_t>();
  for_each(context, count + 1,
           [=] HEADRACE_ANYWHERE(std::size_t i) { ranks[i] = i < count && test(i) ? 1 : 0; });
  scan(context, ranks);
  Buffer chosen = context.buffer<std::uint32_t>(context.read(&ranks[count]));
  const auto indices = chosen.as<std::uint32_t>();
  for_each(context, count, [=] HEADRACE_ANYWHERE(std::size_t i) {
    if (ranks[i] != ranks[i + 1]) indices[ranks[i]] = static_cast<std::uint32_t>(i);
  });
  return chosen;
}

}  // namespace HEADRACE_PASS
}  // namespace headrace
