#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "device/cuda_algorithms.hpp"
#include "device/cuda_handles.hpp"

namespace headrace {
namespace {

/// Calls a CUB algorithm twice: first to learn how much working memory it needs, and then to run
/// it.
template <class Call>
void with_working_memory(Context& context, Call call) {
  std::size_t size = 0;
  check(call(nullptr, size));
  Buffer memory = context.buffer<std::byte>(size);
  check(call(memory.as<std::byte>().data(), size));
}

template <class T>
void copy_back(Context& context, cub::DoubleBuffer<T> sorted, std::span<T> to) {
  if (sorted.Current() == to.data()) return;
  check(cudaMemcpyAsync(to.data(), sorted.Current(), to.size_bytes(), cudaMemcpyDeviceToDevice,
                        context.stream()));
}

}  // namespace

template <class Key>
void cuda_sort(Context& context, std::span<Key> keys, std::span<std::uint32_t> values, int bits) {
  Buffer other_keys = context.buffer<Key>(keys.size());
  Buffer other_values = context.buffer<std::uint32_t>(keys.size());
  cub::DoubleBuffer key_buffers(keys.data(), other_keys.as<Key>().data());
  cub::DoubleBuffer value_buffers(values.data(), other_values.as<std::uint32_t>().data());
  with_working_memory(context, [&](void* memory, std::size_t& size) {
    return cub::DeviceRadixSort::SortPairs(memory, size, key_buffers, value_buffers,
                                           static_cast<std::uint32_t>(keys.size()), 0, bits,
                                           context.stream());
  });
  copy_back(context, key_buffers, keys);
  copy_back(context, value_buffers, values);
}

template <class T>
void cuda_scan(Context& context, std::span<T> values) {
  with_working_memory(context, [&](void* memory, std::size_t& size) {
    return cub::DeviceScan::ExclusiveSum(memory, size, values.data(), values.size(),
                                         context.stream());
  });
}

template <class T>
void cuda_reduce(Context& context, std::span<const T> values, Reduction reduction, T* answer) {
  with_working_memory(context, [&](void* memory, std::size_t& size) {
    return cub::DeviceReduce::Reduce(memory, size, values.data(), answer, values.size(),
                                     Combine<T>{reduction}, identity_of<T>(reduction),
                                     context.stream());
  });
}

template void cuda_sort(Context&, std::span<std::uint32_t>, std::span<std::uint32_t>, int);
template void cuda_sort(Context&, std::span<std::uint64_t>, std::span<std::uint32_t>, int);
template void cuda_scan(Context&, std::span<std::uint32_t>);
template void cuda_scan(Context&, std::span<std::uint64_t>);
template void cuda_reduce(Context&, std::span<const std::uint32_t>, Reduction, std::uint32_t*);
template void cuda_reduce(Context&, std::span<const std::uint64_t>, Reduction, std::uint64_t*);
template void cuda_reduce(Context&, std::span<const float>, Reduction, float*);
template void cuda_reduce(Context&, std::span<const double>, Reduction, double*);

}  // namespace headrace
