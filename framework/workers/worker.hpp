// A long-lived process that makes results on one device, several at once.
#pragma once

#include "workers/gpu_benefit.hpp"
#include "workers/line.hpp"
#include "workers/shared_memory.hpp"

namespace headrace {

/// 0 stands for the default of each.
struct WorkerSettings {
  std::string device = "auto";
  int workers = 0;
  int jobs = 0;
  int threads = 0;
  int window = 0;
  double timeout = 600;  ///< Seconds without progress; here 0 is for none.
  bool traces = false;
};

/// All that a worker inherits from its supervisor.
struct Assignment {
  const Results& results;
  const std::vector<FoundInput>& inputs;
  WorkerSettings settings;
  Halt& halt;
  std::vector<Task> tasks{};  ///< The inputs that need a worker.
};

/// Greets, and then serves orders until the line is closed. `device` is as for `--device`. With
/// `may_estimate`, "auto" looks at the inputs to see whether they are worth a GPU.
void serve(const Assignment& assignment, const std::string& device, bool may_estimate, Line& line,
           Board& board);

}  // namespace headrace
