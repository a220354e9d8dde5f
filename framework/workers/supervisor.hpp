// Deals inputs to workers, and sees that whatever befalls a worker costs one input at most.
#pragma once

#include "workers/worker.hpp"

namespace headrace {

/// Is told how a run goes.
class Onlooker {
 public:
  virtual ~Onlooker() = default;

  /// Once for each worker's device.
  virtual void started(const std::string& device) = 0;
  virtual void ended(const FoundInput& input, const Outcome& outcome) = 0;
  virtual void traced(const std::string& events) = 0;
  virtual void remark(const std::string& line) = 0;
  /// Several times a second, with the inputs that are under way.
  virtual void tick(const std::vector<std::pair<const FoundInput*, const Progress*>>& running) = 0;
};

/// Returns when all tasks have ended or the halt has been called, with the fault of the machine
/// that called it, if any. Throws if the first worker cannot start.
std::optional<std::string> supervise(const Assignment& assignment, Onlooker& onlooker);

}  // namespace headrace
