// Stands in for the CUDA code in a build without nvcc.
#include <headrace/error.hpp>

#include "device/gpu.hpp"

namespace headrace {

std::shared_ptr<Gpu> open_gpu(int /*index*/) { throw Error("this build was made without CUDA"); }
bool has_gpu_driver() { return false; }
void use_many_hardware_queues() {}
int count_gpus() { return 0; }
void push_nvtx_range(const char* /*name*/) {}
void pop_nvtx_range() {}

}  // namespace headrace
