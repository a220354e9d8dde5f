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

  /// At least `size` bytes, aligned for any vector. Give back the whole span.
  std::span<std::byte> take(std::size_t size);
  void give_back(std::span<std::byte> block);

 private:
  std::mutex mutex_;
  std::list<std::span<std::byte>> spare_;  ///< The most recently used first.
};

}  // namespace headrace
