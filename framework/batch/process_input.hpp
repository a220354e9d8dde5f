// One input, from its file to its result folder.
#pragma once

#include <cstdint>
#include <functional>

#include "batch/inputs.hpp"
#include "runtime/engine.hpp"

namespace headrace {

struct ResultSettings {
  std::filesystem::path output = "results";
  std::string label;  ///< Follows the input's name in its result folder's.
  bool force = false;
  bool dry_run = false;
  bool strict = false;
  std::string gpu_name;
};

struct Outcome {
  enum class Kind : std::uint8_t { made, up_to_date, would_run, failed };

  Kind kind = Kind::failed;
  std::filesystem::path folder;
  std::string reason;  ///< Why it failed, or would run.
  RunReport report;
};

/// Runs the plan on `input`, with result files going to `folder`.
using Runner = std::function<RunReport(const std::filesystem::path& input,
                                       const std::filesystem::path& folder)>;

/// Throws only `Cancelled`. Unless the result is made, the output folder is left as it was.
Outcome process_input(const Plan& plan, const Catalog& catalog, const FoundInput& input,
                      const ResultSettings& settings, const Runner& run);

}  // namespace headrace
