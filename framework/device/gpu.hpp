// Declares the runtime's interface to a GPU. Only this folder calls CUDA.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <headrace/portable.hpp>
#include <memory>
#include <span>
#include <string>

namespace headrace {

/// A stream is a queue of device work. Any thread may add to it.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual CUstream_st* handle() const = 0;

  /// Allocates from the device's pool. Work that is queued here from now on may use the memory.
  virtual std::byte* allocate(std::size_t size) = 0;
  /// Returns memory to the pool after the work queued here so far.
  virtual void release(std::byte* memory) = 0;

  /// Makes later work here wait for what `other` has queued so far. The host does not wait.
  virtual void wait_for(Stream& other) = 0;
  /// Does the same for a stream of the embedding program.
  virtual void wait_for(CUstream_st* other) = 0;
  /// Returns when all queued work is done. It queues nothing itself, and sleeps during a long wait.
  virtual void drain() = 0;

  /// Copies from the host to the device. `from` may be freed as soon as this returns.
  virtual void upload(std::span<const std::byte> from, std::byte* to) = 0;
  /// This `upload` has `fill` write the bytes straight into pinned memory, a piece at a time.
  using Fill = std::function<void(std::size_t offset, std::span<std::byte> piece)>;
  virtual void upload(std::span<std::byte> to, const Fill& fill) = 0;
  /// Copies from the device to the host, and returns when the bytes have arrived.
  virtual void download(std::span<const std::byte> from, std::byte* to) = 0;
  /// Queues a copy within the device.
  virtual void copy(std::span<const std::byte> from, std::byte* to) = 0;
};

struct TimeInterval {
  std::chrono::steady_clock::time_point begun;
  std::chrono::steady_clock::time_point ended;
};

/// Sums the device's time over pieces of work, without waiting for them.
class Stopwatch {
 public:
  /// The listener is told when each piece of work ran on the device, by the host's clock.
  using Listener = std::function<void(TimeInterval interval, std::uint64_t stream)>;

  virtual ~Stopwatch() = default;

  virtual void time(Stream& stream, const std::function<void()>& queue_work) = 0;
  /// Waits for all the timed work and returns its total time. Throws if any of it failed.
  virtual double seconds() = 0;
};

class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual std::string name() const = 0;
  virtual CUctx_st* context() const = 0;
  /// Makes this GPU the target of the calling thread's kernel launches.
  virtual void make_current() const = 0;

  /// Returns a stream that nobody else gets until the last copy of the pointer is gone.
  virtual std::shared_ptr<Stream> lease_stream() = 0;
  virtual std::unique_ptr<Stopwatch> make_stopwatch(Stopwatch::Listener listener) = 0;

  virtual std::size_t free_bytes() const = 0;
  /// Hands the pool's unused memory back to the driver, until the pool has at most `kept_bytes`.
  virtual void release_spare_memory(std::size_t kept_bytes) = 0;
  /// Returns the sticky error, such as an illegal access, that has made the GPU unusable for this
  /// process. The text is empty if there is none.
  virtual std::string sticky_error() const = 0;
};

/// Throws an `Error` that says why, if there is no such GPU or it cannot be used.
std::shared_ptr<Gpu> open_gpu(int index);

/// Returns whether NVIDIA's driver is loaded. Asking does not start CUDA.
bool has_gpu_driver();

/// Has CUDA start with 32 hardware queues in place of 8, unless the user has chosen a number. It
/// sets an environment variable, so call it before the process starts threads.
void use_many_hardware_queues();

/// Returns the number of GPUs that the process can see.
int count_gpus();

/// These two mark a range for NVIDIA's profilers. Ranges nest on each thread.
void push_nvtx_range(const char* name);
void pop_nvtx_range();

}  // namespace headrace
