#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <span>

#include "device/cuda_handles.hpp"

namespace headrace {

/// Carries ordinary host memory to and from the GPU through a few pinned slots. Pinning is too
/// slow to do for each buffer, and the driver's own staging serves one thread at a time.
class PinnedRing {
 public:
  void upload(std::span<const std::byte> from, std::byte* to, cudaStream_t stream);
  void download(std::span<const std::byte> from, std::byte* to, cudaStream_t stream);

 private:
  static constexpr std::size_t slot_size = 2U << 20U;
  /// Under this, taking a slot costs more than the driver's staging.
  static constexpr std::size_t small_size = 64U << 10U;

  struct Slot {
    std::mutex mutex;
    PinnedHandle memory;  ///< Pinned on first use.
    EventHandle last_copy;
  };

  template <class Copy>
  void by_slots(std::size_t size, Copy copy);

  std::array<Slot, 16> slots_;
  std::atomic<std::size_t> next_ = 0;
};

}  // namespace headrace
