#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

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
  Machine(const Catalog& its_catalog, EngineSettings settings);

  const Catalog& catalog;

  std::shared_ptr<Gpu> gpu;
  int threads;
  int window;
  /// What may wait in line for earlier runs before the later ones are held back.
  std::size_t waiting_bytes;
  std::optional<tbb::global_control> extra_threads;
  tbb::task_arena arena;
  Shelf services;
};

}  // namespace headrace
