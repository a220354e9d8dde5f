// Declares the GPU versions of sort, scan and reduce.
#pragma once

#include <headrace/parallel.hpp>
#include <limits>

namespace headrace {

template <class T>
constexpr T identity_of(Reduction reduction) {
  if (reduction == Reduction::sum) return 0;
  return reduction == Reduction::least ? std::numeric_limits<T>::max()
                                       : std::numeric_limits<T>::lowest();
}

template <class T>
struct Combine {
  HEADRACE_ANYWHERE T operator()(T a, T b) const {
    if (reduction == Reduction::sum) return a + b;
    return reduction == Reduction::least ? headrace::min(a, b) : headrace::max(a, b);
  }
  Reduction reduction;
};

template <class Key>
void cuda_sort(Context& context, std::span<Key> keys, std::span<std::uint32_t> values, int bits);
template <class T>
void cuda_scan(Context& context, std::span<T> values);
template <class T>
void cuda_reduce(Context& context, std::span<const T> values, Reduction reduction, T* answer);

}  // namespace headrace
