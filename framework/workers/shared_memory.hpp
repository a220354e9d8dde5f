// What a supervisor and its workers see of each other without a message.
#pragma once

#include <sys/mman.h>

#include <array>
#include <memory>
#include <new>

#include "runtime/engine.hpp"

namespace headrace {

/// A `T` that child processes share, if they are forked after this.
template <class T>
std::shared_ptr<T> make_in_shared_memory() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {new (memory) T(), [](T* made) { munmap(made, sizeof(T)); }};
}

struct Halt {
  std::atomic<bool> is_called = false;
  std::atomic<int> signal = 0;
};

/// A worker's place for one input.
struct Seat {
  Progress progress;
  /// While the input is read. Flushing a result gives no sign of life, and may take any time.
  std::atomic<bool> is_watched = false;
};

inline constexpr int most_jobs = 256;

struct Board {
  std::array<Seat, most_jobs> seats;
  std::array<char, 128> crashed_in{};       ///< A stage's name, or empty.
  std::atomic<bool> is_estimating = false;  ///< While a new worker sizes its inputs up.
};

}  // namespace headrace
