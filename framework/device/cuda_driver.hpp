// Looks the driver's functions up at run time, so that the program starts without the driver's
// library.
#pragma once

#include <cuda.h>

#include "device/cuda_handles.hpp"

namespace headrace {

template <class Function>
Function* driver_function(const char* name) {
  void* entry = nullptr;
  // The driver refuses a version newer than its own, and the toolkit may be newer.
  constexpr unsigned oldest_cuda = 13000;
  check(cudaGetDriverEntryPointByVersion(name, &entry, oldest_cuda, cudaEnableDefault));
  if (entry == nullptr) throw Error(std::string("the driver has no ") + name);
  return reinterpret_cast<Function*>(entry);
}

/// Returns the calling thread's context, which is null if the thread has not used CUDA.
inline CUctx_st* current_context() {
  static const auto get_current = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  if (get_current(&context) != CUDA_SUCCESS) throw Error("the driver gave no CUDA context");
  return context;
}

}  // namespace headrace
