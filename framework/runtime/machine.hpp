#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "device/allowance.hpp"
#include "runtime/budget.hpp"
#include "runtime/engine.hpp"

namespace headrace {

/// Objects that are made on first use, one for each type.
class Shelf {
 public:
  void* find_or_make(std::string_view key, std::shared_ptr<void> (*make)()) {
    const std::lock_guard lock(mutex_);
    auto found = objects_.find(key);
    if (found == objects_.end()) found = objects_.emplace(key, make()).first;
    return found->second.get();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<void>, std::less<>> objects_;
};

/// What outlives an input.
struct Machine {
  explicit Machine(EngineSettings settings);

  /// Each input's part of the window.
  int window_of_input() const { return max(min(window, 4), window / max(inputs.load(), 1)); }

  std::shared_ptr<Gpu> gpu;
  Allowance allowance;
  int threads;
  int window;
  std::atomic<int> inputs = 0;  ///< Under way.
  Budget host_budget;
  Budget gpu_budget;
  /// Bulky batches that wait for earlier ones, and how many may before later runs are held back.
  std::atomic<std::size_t> waiting_bytes = 0;
  std::size_t most_waiting_bytes;
  std::optional<tbb::global_control> extra_threads;
  tbb::task_arena arena;
  Shelf services;
};

}  // namespace headrace
