// The GPU as the runtime sees it. Only this folder knows CUDA.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <headrace/portable.hpp>
#include <memory>
#include <span>
#include <string>

namespace headrace {

/// A queue of device work. Any thread may add to it.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual CUstream_st* handle() const = 0;

  /// From the device's pool; usable by work queued here from now on.
  virtual std::byte* allocate(std::size_t size) = 0;
  /// Returns memory to the pool after the work queued here so far.
  virtual void release(std::byte* memory) = 0;

  /// Makes later work here wait for what `other` has queued so far. The host does not wait.
  virtual void wait_for(Stream& other) = 0;
  /// The same for a stream of the embedding program.
  virtual void wait_for(CUstream_st* other) = 0;
  /// Returns when all that is queued is done. It queues nothing itself, and sleeps if that is long.
  virtual void drain() = 0;

  /// `from` may be freed as soon as this returns.
  virtual void upload(std::span<const std::byte> from, std::byte* to) = 0;
  /// The same for bytes that `fill` writes, a piece at a time, straight into pinned memory.
  using Fill = std::function<void(std::size_t offset, std::span<std::byte> piece)>;
  virtual void upload(std::span<std::byte> to, const Fill& fill) = 0;
  /// Returns when the bytes have arrived.
  virtual void download(std::span<const std::byte> from, std::byte* to) = 0;
  virtual void copy(std::span<const std::byte> from, std::byte* to) = 0;
};

struct Lap {
  std::chrono::steady_clock::time_point begun;
  std::chrono::steady_clock::time_point ended;
};

/// Sums the device's time over pieces of work, without waiting for them.
class Stopwatch {
 public:
  /// Is told when, by the host's clock, each piece ran on the device.
  using Listener = std::function<void(Lap lap, std::uint64_t stream)>;

  virtual ~Stopwatch() = default;

  virtual void time(Stream& stream, const std::function<void()>& queue_work) = 0;
  /// Waits for all the work, and throws if any of it failed.
  virtual double seconds() = 0;
};

class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual std::string name() const = 0;
  virtual CUctx_st* context() const = 0;
  /// Directs this thread's kernel launches here.
  virtual void make_current() const = 0;

  /// Nobody else gets the stream until the last copy of the pointer is gone.
  virtual std::shared_ptr<Stream> lease_stream() = 0;
  virtual std::unique_ptr<Stopwatch> make_stopwatch(Stopwatch::Listener listener) = 0;

  virtual std::size_t free_bytes() const = 0;
  /// The error, such as an illegal access, that has made the GPU useless to this process; else
  /// empty.
  virtual std::string ruin() const = 0;
};

/// Throws an `Error` that says why, if there is no such GPU or it cannot be used.
std::shared_ptr<Gpu> open_gpu(int index);

/// Whether this machine has NVIDIA's driver loaded. Asking does not start CUDA.
bool has_gpu_driver();

/// Has CUDA start with 32 hardware queues in place of 8, unless the user has chosen a number. It
/// sets an environment variable, so call it before the process starts threads.
void use_many_hardware_queues();

/// That the process can see.
int count_gpus();

/// NVTX's ranges, for NVIDIA's profilers. They nest on each thread.
void open_range(const char* name);
void close_range();

}  // namespace headrace
