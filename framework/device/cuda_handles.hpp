// Wraps CUDA's handles in owning pointers, and turns its errors into exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <headrace/error.hpp>
#include <memory>
#include <string>

namespace headrace {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clear the error, or the next launch would report it again.
  const std::string message = std::string("CUDA: ") + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw TooLargeForGpu(message);
  throw Error(message);
}

template <auto destroy>
struct HandleDeleter {
  void operator()(auto* handle) const { destroy(handle); }
};

using EventHandle = std::unique_ptr<CUevent_st, HandleDeleter<cudaEventDestroy>>;
using StreamHandle = std::unique_ptr<CUstream_st, HandleDeleter<cudaStreamDestroy>>;
using PoolHandle = std::unique_ptr<CUmemPoolHandle_st, HandleDeleter<cudaMemPoolDestroy>>;
using PinnedHandle = std::unique_ptr<void, HandleDeleter<cudaFreeHost>>;

inline EventHandle make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags));
  return EventHandle(event);
}

}  // namespace headrace
