// Stages copies between the host and the GPU in pinned memory.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <span>

#include "device/cuda_handles.hpp"
#include "device/gpu.hpp"

namespace headrace {

/// Copies pageable host memory to and from the GPU through a few pinned slots. Pinning is too slow
/// to do for each buffer, and the driver's own staging serves one thread at a time.
class PinnedRing {
 public:
  void upload(std::span<const std::byte> from, std::byte* to, cudaStream_t stream);
  void upload(std::span<std::byte> to, const Stream::Fill& fill, cudaStream_t stream);
  void download(std::span<const std::byte> from, std::byte* to, cudaStream_t stream);

 private:
  static constexpr std::size_t slot_size = 2U << 20U;
  /// With this many, 16 threads can each fill a slot while others are being copied to the device.
  static constexpr std::size_t most_slots = 24;
  /// Below this size, taking a slot costs more than the driver's staging.
  static constexpr std::size_t small_size = 64U << 10U;

  struct Slot {
    PinnedHandle memory;  ///< This is allocated on first use.
    EventHandle last_copy;
  };
  class Lease;

  std::mutex mutex_;
  std::condition_variable returned_;
  std::list<Slot> idle_;  ///< The slots are in the order of their last copies.
  std::size_t slots_ = 0;
};

}  // namespace headrace
