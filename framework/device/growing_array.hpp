// Holds host memory that grows at its end.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>

namespace headrace {

/// An array of bytes that is never held twice while it grows, as a `std::vector` is. The kernel
/// moves its pages without copying them, and the room at its end takes no memory until it is used.
class GrowingArray {
 public:
  GrowingArray() = default;
  GrowingArray(const GrowingArray&) = delete;
  GrowingArray& operator=(const GrowingArray&) = delete;
  ~GrowingArray() {
    if (capacity_ > 0) munmap(data_, capacity_);
  }

  /// The span is aligned to a page, and is valid until the next `append`.
  std::span<const std::byte> bytes() const { return {data_, size_}; }

  void append(std::span<const std::byte> more) {
    if (size_ + more.size() > capacity_) grow_to(2 * (size_ + more.size()));
    std::ranges::copy(more, data_ + size_);
    size_ += more.size();
  }

 private:
  void grow_to(std::size_t capacity) {
    void* memory = capacity_ > 0 ? mremap(data_, capacity_, capacity, MREMAP_MAYMOVE)
                                 : mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    data_ = static_cast<std::byte*>(memory);
    capacity_ = capacity;
  }

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace headrace
