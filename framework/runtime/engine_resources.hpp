// Holds the resources that an engine's inputs share.
#pragma once

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <memory>
#include <optional>

#include "device/host_limits.hpp"
#include "runtime/engine.hpp"
#include "runtime/memory_budget.hpp"
#include "runtime/service_registry.hpp"

namespace headrace {

/// These resources live as long as the engine does.
struct EngineResources {
  explicit EngineResources(const EngineSettings& settings);

  /// Returns each running input's share of the window, which is at least 4 unless the window is
  /// smaller.
  int window_per_input() const { return max(min(window, 4), window / max(inputs.load(), 1)); }

  std::shared_ptr<Gpu> gpu;
  HostLimits host_limits;
  int threads;
  int window;
  std::atomic<int> inputs = 0;  ///< This many inputs are running.
  MemoryBudget host_budget;
  MemoryBudget gpu_budget;
  /// These are the bytes of the bulky batches that wait for other batches, and the limit at which
  /// later runs are held back.
  std::atomic<std::size_t> waiting_bytes = 0;
  std::size_t most_waiting_bytes;
  std::optional<tbb::global_control> extra_threads;
  tbb::task_arena arena;
  ServiceRegistry services;
};

}  // namespace headrace
