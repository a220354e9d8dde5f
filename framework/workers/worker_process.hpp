#pragma once

#include <sys/types.h>

#include "workers/worker.hpp"

namespace headrace {

/// A worker as its supervisor holds it. It dies with the supervisor, however that ends.
class WorkerProcess {
 public:
  /// Forks, so the caller must have no other thread and must not have used CUDA.
  WorkerProcess(const Assignment& assignment, const std::string& device, bool may_estimate);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { end(); }

  /// Has an idle worker leave, without waiting for that.
  void dismiss() const;

  /// Kills it unless it is dead, and says how it died.
  std::string end();

  const std::shared_ptr<Board> board = make_in_shared_memory<Board>();
  std::optional<Line> line;

 private:
  pid_t id_ = 0;
};

/// The first SIGINT, SIGTERM or SIGHUP calls the halt, which workers see too. A second ends
/// the process at once.
Halt& halt_on_signals();

}  // namespace headrace
