// Pools the host memory of batches.
#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <set>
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
  /// Returns a spare block for this size. If none suits, it makes room for a new one and returns an
  /// empty span.
  std::span<std::byte> take_spare(std::size_t size);

  std::mutex mutex_;
  std::multiset<std::size_t> sizes_;  ///< It has the size of each block, whether spare or in use.
  std::list<std::span<std::byte>> spare_;  ///< The most recently used block is first.
};

}  // namespace headrace
