// Decides for `--device auto` whether a run has enough work to repay starting a GPU.
#pragma once

#include <span>

#include "collection/inputs.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

/// A task is an input that needs a worker. `input` is its index among the run's inputs.
struct Task {
  std::size_t input = 0;
  std::uint64_t bytes = 0;
};

struct GpuBenefit {
  bool repays_start = true;
  bool repays_many_queues = false;
};

/// Adds up the stages' estimates of their time on `threads` CPU threads. It opens only a few of the
/// inputs, and assumes that the others are like them.
GpuBenefit estimate_gpu_benefit(const Plan& plan, std::span<const FoundInput> inputs,
                                std::span<const Task> tasks, int threads);

/// Returns whether the inputs are so large that more hardware queues could repay their slower
/// start.
bool could_repay_many_queues(std::span<const Task> tasks);

}  // namespace headrace
