// This file implements sort, scan and reduce on the CPU, and passes GPU calls to
// cuda_algorithms.cu.
#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "device/cuda_algorithms.hpp"

namespace headrace {
namespace {

/// The size is fixed, so that floating-point sums do not depend on the number of threads.
constexpr std::size_t chunk_size = 1U << 16U;

/// Calls `body(chunk, first, end)` for every chunk, in parallel.
template <class Body>
void by_chunks(Context& context, std::size_t count, Body body) {
  for_each(
      context, divide_up(count, chunk_size),
      [&](std::size_t chunk) {
        body(chunk, chunk * chunk_size, min(count, (chunk + 1) * chunk_size));
      },
      1);
}

template <class T>
std::vector<T> reduce_chunks(Context& context, std::span<const T> values, Reduction reduction) {
  std::vector<T> parts(divide_up(values.size(), chunk_size));
  by_chunks(context, values.size(), [&](std::size_t chunk, std::size_t first, std::size_t end) {
    parts[chunk] = std::reduce(values.data() + first, values.data() + end,
                               identity_of<T>(reduction), Combine<T>{reduction});
  });
  return parts;
}

template <class Key>
struct Pairs {
  std::span<Key> keys;
  std::span<std::uint32_t> values;
};

/// Makes one pass of a least-significant-digit radix sort.
template <class Key>
void sort_by_byte(Context& context, Pairs<Key> from, Pairs<Key> to, int shift) {
  const std::size_t count = from.keys.size();
  const auto digit = [&](std::size_t i) {
    return static_cast<std::uint8_t>(from.keys[i] >> shift);
  };
  std::vector<std::array<std::uint32_t, 256>> places(divide_up(count, chunk_size));
  by_chunks(context, count, [&](std::size_t chunk, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) ++places[chunk][digit(i)];
  });
  std::uint32_t next = 0;
  for (std::size_t value = 0; value < 256; ++value) {
    for (auto& chunk : places) next += std::exchange(chunk[value], next);
  }
  by_chunks(context, count, [&](std::size_t chunk, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const std::uint32_t place = places[chunk][digit(i)]++;
      to.keys[place] = from.keys[i];
      to.values[place] = from.values[i];
    }
  });
}

}  // namespace

template <class Key>
void sort(Context& context, std::span<Key> keys, std::span<std::uint32_t> values, int bits) {
  if (keys.size() != values.size()) throw Error("sort needs one value for each key");
  if (keys.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw Error("sort takes under 2^32 keys");
  }
  bits = min<int>(bits, 8 * sizeof(Key));
  if (keys.empty() || bits <= 0) return;
#if HEADRACE_WITH_CUDA
  if (context.device() == Device::cuda) return cuda_sort(context, keys, values, bits);
#endif
  Pairs<Key> from{keys, values};
  Buffer other_keys = context.buffer<Key>(keys.size());
  Buffer other_values = context.buffer<std::uint32_t>(keys.size());
  Pairs<Key> to{other_keys.as<Key>(), other_values.as<std::uint32_t>()};
  for (int shift = 0; shift < bits; shift += 8) {
    sort_by_byte(context, from, to, shift);
    std::swap(from, to);
  }
  if (from.keys.data() == keys.data()) return;
  for_each(context, keys.size(),
           [=, sorted_keys = from.keys, sorted_values = from.values](std::size_t i) {
             keys[i] = sorted_keys[i];
             values[i] = sorted_values[i];
           });
}

template <class T>
void scan(Context& context, std::span<T> values) {
  if (values.empty()) return;
#if HEADRACE_WITH_CUDA
  if (context.device() == Device::cuda) return cuda_scan(context, values);
#endif
  std::vector<T> starts = reduce_chunks<T>(context, values, Reduction::sum);
  T total = 0;
  for (T& start : starts) total += std::exchange(start, total);
  by_chunks(context, values.size(), [&](std::size_t chunk, std::size_t first, std::size_t end) {
    T sum = starts[chunk];
    for (std::size_t i = first; i < end; ++i) sum += std::exchange(values[i], sum);
  });
}

template <class T>
const T* reduce(Context& context, std::span<const T> values, Reduction reduction) {
  T* answer = context.scratch<T>(1).data();
#if HEADRACE_WITH_CUDA
  if (context.device() == Device::cuda) {
    cuda_reduce(context, values, reduction, answer);
    return answer;
  }
#endif
  const std::vector<T> parts = reduce_chunks(context, values, reduction);
  *answer =
      std::reduce(parts.begin(), parts.end(), identity_of<T>(reduction), Combine<T>{reduction});
  return answer;
}

template void sort(Context&, std::span<std::uint32_t>, std::span<std::uint32_t>, int);
template void sort(Context&, std::span<std::uint64_t>, std::span<std::uint32_t>, int);
template void scan(Context&, std::span<std::uint32_t>);
template void scan(Context&, std::span<std::uint64_t>);
template const std::uint32_t* reduce(Context&, std::span<const std::uint32_t>, Reduction);
template const std::uint64_t* reduce(Context&, std::span<const std::uint64_t>, Reduction);
template const float* reduce(Context&, std::span<const float>, Reduction);
template const double* reduce(Context&, std::span<const double>, Reduction);

}  // namespace headrace
