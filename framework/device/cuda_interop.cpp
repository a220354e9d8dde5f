// Implements interop.hpp on the CUDA runtime.
#include "device/cuda_driver.hpp"
#include "device/interop.hpp"

namespace headrace {
namespace {

struct CudaEvent final : GpuEvent {
  explicit CudaEvent(int its_gpu) : gpu(its_gpu), handle(make_event(cudaEventDisableTiming)) {}

  void delay(CUstream_st* stream) const override {
    const GpuScope scope(gpu);
    check(cudaStreamWaitEvent(stream, handle.get()));
  }
  bool is_done() const override {
    const GpuScope scope(gpu);
    return cudaEventQuery(handle.get()) != cudaErrorNotReady;
  }
  void wait() const override {
    const GpuScope scope(gpu);
    check(cudaEventSynchronize(handle.get()));
  }

  int gpu;
  EventHandle handle;
};

}  // namespace

GpuScope::GpuScope(int gpu) {
  if (gpu == no_gpu) return;
  // cudaSetDevice cannot restore the earlier state, since it would start GPU 0 for a thread that
  // had none.
  static const auto set_current = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  // Such a thread would take GPU 0 by itself, so that one may stay current.
  if (CUctx_st* earlier = current_context(); earlier != nullptr || gpu != 0) {
    earlier_.reset(earlier, set_current);
  }
  // Only a sticky error fails here, and the next call that can throw reports it.
  cudaSetDevice(gpu);
}

std::shared_ptr<const GpuEvent> record_event(int gpu, CUstream_st* stream) {
  const GpuScope scope(gpu);
  auto event = std::make_shared<CudaEvent>(gpu);
  check(cudaEventRecord(event->handle.get(), stream));
  return event;
}

std::shared_ptr<const GpuEvent> record_event_on_all_streams(int gpu) {
  static const auto record = driver_function<decltype(cuCtxRecordEvent)>("cuCtxRecordEvent");
  const GpuScope scope(gpu);
  auto event = std::make_shared<CudaEvent>(gpu);
  if (record(current_context(), event->handle.get()) != CUDA_SUCCESS) {
    throw Error("CUDA: the context's work could not be recorded");
  }
  return event;
}

int current_gpu() {
  int gpu = no_gpu;
  check(cudaGetDevice(&gpu));
  return gpu;
}

void copy_to_host(int gpu, std::span<const std::byte> from, std::byte* to) {
  const GpuScope scope(gpu);
  check(cudaMemcpy(to, from.data(), from.size(), cudaMemcpyDeviceToHost));
}

}  // namespace headrace
