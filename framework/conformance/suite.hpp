// What every stage must do: take an empty stream, and give the same answer on each device, with any
// number of threads, and however its input is cut up.
#pragma once

#include "runtime/engine.hpp"

namespace headrace {

struct Trial {
  std::string conditions;
  std::vector<std::string> faults;
};

/// Runs the plan in many ways, on `gpu` or without one on the CPU, and compares each with a plain
/// run on the CPU, or on the GPU if a stage needs one. Throws if that one fails.
std::vector<Trial> try_conformance(const Plan& plan, const std::filesystem::path& input,
                                   const std::shared_ptr<Gpu>& gpu);

}  // namespace headrace
