// Stands in for the CUDA code in a build without nvcc.
#include <headrace/error.hpp>

#include "device/gpu.hpp"
#include "device/interop.hpp"

namespace headrace {
namespace {

[[noreturn]] void refuse_gpu() { throw Error("this build was made without CUDA"); }

}  // namespace

GpuScope::GpuScope(int /*gpu*/) {}
std::shared_ptr<const GpuEvent> record_event(int /*gpu*/, CUstream_st* /*stream*/) { refuse_gpu(); }
std::shared_ptr<const GpuEvent> record_event_on_all_streams(int /*gpu*/) { refuse_gpu(); }
int current_gpu() { return no_gpu; }
void copy_to_host(int /*gpu*/, std::span<const std::byte> /*from*/, std::byte* /*to*/) {
  refuse_gpu();
}

std::shared_ptr<Gpu> open_gpu(int /*index*/) { refuse_gpu(); }
bool has_gpu_driver() { return false; }
void use_many_hardware_queues() {}
int count_gpus() { return 0; }
void push_nvtx_range(const char* /*name*/) {}
void pop_nvtx_range() {}

}  // namespace headrace
