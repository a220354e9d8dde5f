// This header lets one source file compile for the CPU with g++ and for the GPU with nvcc.
#pragma once

#include <cstdint>

/// Exports a class or a function from its shared library.
#define HEADRACE_API __attribute__((visibility("default")))

#ifdef __CUDACC__
/// This is 1 in the pass that builds a plugin's GPU library, and 0 in the pass for its CPU library.
#define HEADRACE_ON_CUDA 1
/// Marks a function or lambda that runs on whichever device the stage was placed on.
#define HEADRACE_ANYWHERE __host__ __device__
/// Names an inline namespace for functions whose code differs between the two passes. Both
/// versions can then be linked into one library, and each caller gets the one for its own pass.
#define HEADRACE_PASS cuda_pass
#else
#define HEADRACE_ON_CUDA 0
#define HEADRACE_ANYWHERE
#define HEADRACE_PASS cpu_pass
#endif

#ifdef __CUDA_ARCH__
/// These two tell nvcc whether to unroll the loop that follows. They do nothing on the CPU.
#define HEADRACE_UNROLL _Pragma("unroll")
#define HEADRACE_DO_NOT_UNROLL _Pragma("unroll 1")
#else
#define HEADRACE_UNROLL
#define HEADRACE_DO_NOT_UNROLL
#endif

// `cudaStream_t` and `CUcontext` point to these types. They are declared here so that no public
// header needs the CUDA Toolkit.
struct CUstream_st;
struct CUctx_st;

namespace headrace {

enum class Device : std::uint8_t { cpu, cuda };

constexpr const char* name_of(Device device) { return device == Device::cpu ? "cpu" : "cuda"; }

/// Unlike the standard functions, `min`, `max` and `clamp` work by value and on both devices.
template <class T>
HEADRACE_ANYWHERE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
HEADRACE_ANYWHERE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
HEADRACE_ANYWHERE constexpr T clamp(T value, T least, T most) {
  return headrace::min(headrace::max(value, least), most);
}

/// Divides and rounds up. `amount` must not be negative, and `by` must be positive.
template <class T>
HEADRACE_ANYWHERE constexpr T divide_up(T amount, T by) {
  return (amount + by - 1) / by;
}

}  // namespace headrace
