// Pools the host memory of batches.
#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <span>

namespace headrace {

/// Reuses large blocks of host memory. malloc would hand each batch back to the kernel, and
/// faulting its pages in again costs more than most stages do.
class HostPool {
 public:
  HostPool() = default;
  HostPool(const HostPool&) = delete;
  HostPool& operator=(const HostPool&) = delete;
  ~HostPool();

  /// Returns at least `size` bytes, aligned for any vector type. Pass the whole span to `release`.
  std::span<std::byte> acquire(std::size_t size);
  void release(std::span<std::byte> block);

 private:
  std::mutex mutex_;
  std::list<std::span<std::byte>> spare_;  ///< The most recently used block is first.
};

}  // namespace headrace
