// Starts and ends worker processes.
#pragma once

#include <sys/types.h>

#include "workers/worker.hpp"

namespace headrace {

/// This is the supervisor's handle on a worker. The worker dies with the supervisor, however the
/// supervisor ends.
class WorkerProcess {
 public:
  /// Forks, so the caller must have no other thread and must not have used CUDA.
  WorkerProcess(const WorkerSetup& setup, const std::string& device, bool may_estimate);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { end(); }

  /// Tells an idle worker to exit, and does not wait for it.
  void request_exit() const;

  /// Kills the worker if it is still alive, and returns a description of how it died.
  std::string end();

  const std::shared_ptr<WorkerStatus> status = make_in_shared_memory<WorkerStatus>();
  std::optional<WorkerSocket> socket;

 private:
  pid_t id_ = 0;
};

/// Installs signal handlers. The first SIGINT, SIGTERM or SIGHUP sets the returned request, which
/// workers see too. A repeat of that signal ends the process at once.
StopRequest& stop_on_signals();

}  // namespace headrace
