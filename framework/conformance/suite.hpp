// What every stage must do: take an empty stream, and give the same answer on each device, with any
// number of threads, and however its input is cut up.
#pragma once

#include "runtime/engine.hpp"

namespace headrace {

struct Trial {
  std::string conditions;
  std::function<std::vector<std::string>()> find_faults;
};

/// Ways to run the plan, on each of `gpus`, where null is the CPU. Each is compared with a plain
/// run on the CPU, or on the last GPU if a stage needs one. That one is made now, and throws if it
/// fails.
std::vector<Trial> conformance_trials(const Plan& plan, const std::filesystem::path& input,
                                      const std::vector<std::shared_ptr<Gpu>>& gpus);

}  // namespace headrace
