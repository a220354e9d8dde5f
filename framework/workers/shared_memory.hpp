// Declares the state that a supervisor and its workers share through memory.
#pragma once

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <memory>
#include <new>

#include "runtime/engine.hpp"

namespace headrace {

/// Makes a `T` that is shared with the child processes which are forked afterwards.
template <class T>
std::shared_ptr<T> make_in_shared_memory() {
  void* memory =
      mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {new (memory) T(), [](T* made) { munmap(made, sizeof(T)); }};
}

/// A signal or a fault of the machine sets this to stop the whole run.
struct StopRequest {
  std::atomic<bool> is_set = false;
  std::atomic<int> signal = 0;
};

/// A job slot holds the progress of one input that a worker is running.
struct JobSlot {
  Progress progress;
  /// The timeout applies only while this is set, which is while the input is read. Flushing a
  /// result shows no progress, and may take any time.
  std::atomic<bool> is_watched = false;
};

inline constexpr int most_jobs = 256;

struct WorkerStatus {
  std::array<JobSlot, most_jobs> job_slots;
  std::array<char, 128> crashed_in{};  ///< This names the stage that crashed, or is empty.
  /// This is set while a new worker estimates whether a GPU is worth starting.
  std::atomic<bool> is_estimating = false;
};

}  // namespace headrace
