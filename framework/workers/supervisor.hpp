// Distributes inputs to workers, and ensures that a worker's crash or hang fails at most one input.
#pragma once

#include "workers/worker.hpp"

namespace headrace {

/// The supervisor reports the events of a run to this interface.
class SupervisorObserver {
 public:
  virtual ~SupervisorObserver() = default;

  /// This is called once for each worker, with a description of its device.
  virtual void started(const std::string& device) = 0;
  virtual void ended(const FoundInput& input, const Outcome& outcome) = 0;
  virtual void traced(const std::string& events) = 0;
  virtual void remark(const std::string& line) = 0;
  /// This is called several times a second, with the inputs that are running.
  virtual void tick(const std::vector<std::pair<const FoundInput*, const Progress*>>& running) = 0;
};

/// Returns when all tasks have ended or a stop has been requested. If a fault of the machine, such
/// as a full disk, stopped the run, it returns that fault. Throws if the first worker cannot start.
std::optional<std::string> supervise(const WorkerSetup& setup, SupervisorObserver& observer);

}  // namespace headrace
