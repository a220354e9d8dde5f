// Orders the runtime's GPU work against that of other libraries in the process, such as PyTorch.
#pragma once

#include <cstddef>
#include <headrace/portable.hpp>
#include <memory>
#include <span>

namespace headrace {

/// A GPU's index has this value for memory on the host.
inline constexpr int no_gpu = -1;

/// Makes a GPU current until the scope ends, on a thread that another library also uses. It does
/// nothing for `no_gpu`.
class GpuScope {
 public:
  explicit GpuScope(int gpu);
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;

 private:
  std::shared_ptr<CUctx_st> earlier_;  ///< Its deleter makes the context current again.
};

/// An event marks the GPU work that had been queued when it was recorded.
class GpuEvent {
 public:
  virtual ~GpuEvent() = default;

  /// Makes later work on a stream wait for the marked work. The host does not wait.
  virtual void delay(CUstream_st* stream) const = 0;
  /// Returns whether the marked work has ended, if only by failing.
  virtual bool is_done() const = 0;
  /// Returns when the marked work is done, and throws an `Error` if it failed.
  virtual void wait() const = 0;
};

/// Marks the work on one stream. A null stream is the legacy default stream.
std::shared_ptr<const GpuEvent> record_event(int gpu, CUstream_st* stream);
/// Marks the work on all of a GPU's streams, for when the one that matters may have been destroyed.
std::shared_ptr<const GpuEvent> record_event_on_all_streams(int gpu);

/// Returns the index of the calling thread's GPU.
int current_gpu();

/// Copies device memory whose writes have ended, and returns when the bytes have arrived.
void copy_to_host(int gpu, std::span<const std::byte> from, std::byte* to);

}  // namespace headrace
