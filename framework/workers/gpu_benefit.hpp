// Whether a run has enough work to repay starting a GPU, for `--device auto`.
#pragma once

#include <span>

#include "collection/inputs.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

struct Task {
  std::size_t input = 0;
  std::uint64_t bytes = 0;
};

struct GpuBenefit {
  bool repays_start = true;
  bool repays_many_queues = false;
};

/// Adds up what the stages say that they would take on `threads` CPU threads. It opens only a few
/// of the inputs, and takes the others to be like them.
GpuBenefit estimate_gpu_benefit(const Plan& plan, std::span<const FoundInput> inputs,
                                std::span<const Task> tasks, int threads);

/// Whether there is so much to read that more hardware queues could repay their longer start.
bool could_repay_many_queues(std::span<const Task> tasks);

}  // namespace headrace
