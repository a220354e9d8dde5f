// Owners of CUDA's handles, and its errors as exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <headrace/error.hpp>
#include <memory>
#include <string>

namespace headrace {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Else the next, unrelated launch would report it again.
  const std::string message = std::string("CUDA: ") + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw TooLargeForGpu(message);
  throw Error(message);
}

template <auto destroy>
struct Destroys {
  void operator()(auto* handle) const { destroy(handle); }
};

using EventHandle = std::unique_ptr<CUevent_st, Destroys<cudaEventDestroy>>;
using StreamHandle = std::unique_ptr<CUstream_st, Destroys<cudaStreamDestroy>>;
using PoolHandle = std::unique_ptr<CUmemPoolHandle_st, Destroys<cudaMemPoolDestroy>>;
using PinnedHandle = std::unique_ptr<void, Destroys<cudaFreeHost>>;

inline EventHandle make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags));
  return EventHandle(event);
}

}  // namespace headrace
