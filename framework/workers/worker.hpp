// A worker is a long-lived process that runs several inputs at once on one device.
#pragma once

#include "workers/gpu_benefit.hpp"
#include "workers/shared_memory.hpp"
#include "workers/worker_socket.hpp"

namespace headrace {

/// For each count, 0 selects the default.
struct WorkerSettings {
  std::string device = "auto";
  int workers = 0;
  int jobs = 0;
  int threads = 0;
  int window = 0;
  double timeout = 600;  ///< An input may go this many seconds without progress. 0 means no limit.
  bool traces = false;
};

/// A worker inherits all of this from its supervisor when it is forked.
struct WorkerSetup {
  const Results& results;
  const std::vector<FoundInput>& inputs;
  WorkerSettings settings;
  StopRequest& stop;
  std::vector<Task> tasks{};  ///< These inputs need a worker.
};

/// Sends a `StartupReport`, and then serves requests until the socket is closed. `device` is a
/// value of `--device`. With `may_estimate`, "auto" looks at the inputs to see whether they are
/// worth a GPU.
void serve(const WorkerSetup& setup, const std::string& device, bool may_estimate,
           WorkerSocket& socket, WorkerStatus& status);

}  // namespace headrace
