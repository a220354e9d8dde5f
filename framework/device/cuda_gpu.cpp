// Implements gpu.hpp on the CUDA runtime.
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include "device/cuda_driver.hpp"
#include "device/cuda_handles.hpp"
#include "device/cuda_stopwatch.hpp"
#include "device/gpu.hpp"
#include "device/interop.hpp"
#include "device/pinned_ring.hpp"

namespace headrace {
namespace {

PoolHandle make_pool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties));
  PoolHandle handle(pool);
  // By default every synchronisation hands the pool's spare memory back to the driver.
  auto keep = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  return handle;
}

/// Small buffers have their own pool, because they can live as long as an input does. Among the
/// large ones they would fragment the free space, and the pool would keep growing.
struct Pools {
  explicit Pools(int device) : small(make_pool(device)), large(make_pool(device)) {}
  cudaMemPool_t for_size(std::size_t size) const {
    return (size < (256U << 10U) ? small : large).get();
  }

  PoolHandle small;
  PoolHandle large;
};

class CudaStream final : public Stream {
 public:
  CudaStream(int device, const Pools& pools, PinnedRing& ring)
      : device_(device), pools_(pools), ring_(ring), event_(make_event(cudaEventDisableTiming)) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_.reset(stream);
  }

  CUstream_st* handle() const override { return stream_.get(); }

  std::byte* allocate(std::size_t size) override {
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, size, pools_.for_size(size), current()));
    return static_cast<std::byte*>(memory);
  }

  void release(std::byte* memory) override { check(cudaFreeAsync(memory, current())); }

  void wait_for(Stream& other) override {
    auto& earlier = static_cast<CudaStream&>(other);
    // A wait captures the event's state when it is queued, so one event serves all waiters in turn.
    const std::lock_guard lock(earlier.event_mutex_);
    check(cudaEventRecord(earlier.event_.get(), earlier.current()));
    check(cudaStreamWaitEvent(handle(), earlier.event_.get()));
  }

  void wait_for(CUstream_st* other) override {
    const std::lock_guard lock(event_mutex_);
    cudaStream_t own = current();
    check(cudaEventRecord(event_.get(), other));
    check(cudaStreamWaitEvent(own, event_.get()));
  }

  /// Polls the stream, because cudaStreamSynchronize would keep a core busy. A blocking event would
  /// let the thread sleep, but would hold up the other streams in the same hardware queue until the
  /// kernel before it had ended.
  void drain() override {
    using namespace std::chrono;
    const auto begun = steady_clock::now();
    cudaError_t status = cudaSuccess;
    while ((status = cudaStreamQuery(current())) == cudaErrorNotReady) {
      std::this_thread::sleep_for(std::min<nanoseconds>((steady_clock::now() - begun) / 8, 1ms));
    }
    check(status);
  }

  void upload(std::span<const std::byte> from, std::byte* to) override {
    ring_.upload(from, to, current());
  }
  void upload(std::span<std::byte> to, const Fill& fill) override {
    ring_.upload(to, fill, current());
  }
  void download(std::span<const std::byte> from, std::byte* to) override {
    ring_.download(from, to, current());
  }
  void copy(std::span<const std::byte> from, std::byte* to) override {
    check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyDeviceToDevice, current()));
  }

 private:
  /// Makes the stream's device current and returns the stream. Without that, a new thread would
  /// create a context on GPU 0.
  cudaStream_t current() const {
    check(cudaSetDevice(device_));
    return handle();
  }

  int device_;
  const Pools& pools_;
  PinnedRing& ring_;
  std::mutex event_mutex_;
  EventHandle event_;
  StreamHandle stream_;
};

class CudaGpu final : public Gpu, public std::enable_shared_from_this<CudaGpu> {
 public:
  explicit CudaGpu(int device) : device_(device) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device));
    name_ = properties.name;
    if (properties.major * 10 + properties.minor < 75) {
      throw Error(fmt::format("{} is older than compute capability 7.5", name_));
    }
    check(cudaSetDevice(device));
    context_ = current_context();
    pools_ = std::make_unique<Pools>(device);
  }

  std::string name() const override { return name_; }
  CUctx_st* context() const override { return context_; }
  void make_current() const override { check(cudaSetDevice(device_)); }

  std::shared_ptr<Stream> lease_stream() override {
    make_current();
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.push_back(std::make_unique<CudaStream>(device_, *pools_, ring_));
    CudaStream* stream = idle_.back().release();
    idle_.pop_back();
    return {stream, [gpu = shared_from_this()](CudaStream* returned) {
              const std::lock_guard relock(gpu->mutex_);
              gpu->idle_.emplace_back(returned);
            }};
  }

  std::unique_ptr<Stopwatch> make_stopwatch(Stopwatch::Listener listener) override {
    if (!listener) return std::make_unique<CudaStopwatch>();
    // Each anchor has its own small error, so stopwatches share one. It is renewed before the time
    // since then, which CUDA gives as a float, loses precision.
    const std::lock_guard lock(anchor_mutex_);
    if (!anchor_ || std::chrono::steady_clock::now() - anchor_->time > std::chrono::seconds(8)) {
      anchor_ = std::make_shared<ClockAnchor>(*lease_stream());
    }
    return std::make_unique<CudaStopwatch>(std::move(listener), anchor_);
  }

  std::string sticky_error() const override {
    cudaError_t status = cudaSetDevice(device_);
    if (status == cudaSuccess) status = cudaDeviceSynchronize();
    return status == cudaSuccess ? "" : cudaGetErrorString(status);
  }

  std::size_t free_bytes() const override {
    make_current();
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    std::uint64_t reserved = 0;
    std::uint64_t used = 0;
    check(
        cudaMemPoolGetAttribute(pools_->large.get(), cudaMemPoolAttrReservedMemCurrent, &reserved));
    check(cudaMemPoolGetAttribute(pools_->large.get(), cudaMemPoolAttrUsedMemCurrent, &used));
    free += reserved - min(used, reserved);
    return free;
  }

  void release_spare_memory(std::size_t kept_bytes) override {
    const GpuScope scope(device_);
    std::uint64_t reserved = 0;
    check(
        cudaMemPoolGetAttribute(pools_->large.get(), cudaMemPoolAttrReservedMemCurrent, &reserved));
    if (reserved <= kept_bytes) return;
    // Memory counts as unused only once the host has seen its stream reach the release.
    const std::lock_guard lock(mutex_);
    for (const auto& stream : idle_) check(cudaStreamSynchronize(stream->handle()));
    check(cudaMemPoolTrimTo(pools_->large.get(), kept_bytes));
  }

 private:
  int device_;
  std::string name_;
  CUctx_st* context_ = nullptr;
  std::unique_ptr<Pools> pools_;
  PinnedRing ring_;
  std::mutex anchor_mutex_;
  std::shared_ptr<const ClockAnchor> anchor_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<CudaStream>> idle_;
};

}  // namespace

std::shared_ptr<Gpu> open_gpu(int index) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw Error(fmt::format("no NVIDIA driver for CUDA {} was found", CUDART_VERSION / 1000));
  }
  if (status == cudaErrorNoDevice) throw Error("no NVIDIA GPU was found");
  check(status);
  if (index >= count) {
    throw Error(fmt::format("there is no GPU {}; the last is {}", index, count - 1));
  }
  return std::make_shared<CudaGpu>(index);
}

/// /dev/dxg is the GPU's device in the Windows Subsystem for Linux.
bool has_gpu_driver() {
  return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

void use_many_hardware_queues() { setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0); }

int count_gpus() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

void push_nvtx_range(const char* name) { nvtxRangePushA(name); }
void pop_nvtx_range() { nvtxRangePop(); }

}  // namespace headrace
