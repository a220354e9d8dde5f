// Decides whether a result must be made, and whether it may replace the one that is there.
#pragma once

#include <filesystem>
#include <string>

#include "collection/run_record.hpp"

namespace headrace {

/// The command conflicts with a result that is already there, which stays.
class Refusal : public Error {
 public:
  using Error::Error;
};

struct Verdict {
  bool up_to_date = false;
  RunReport report;                 ///< The warnings and damage of a result that is up to date.
  std::string reason;               ///< Why it must be made.
  bool is_only_incomplete = false;  ///< Whether the only reason is a file that is lost or shorter.
};

/// Writes nothing. If making the result would replace another job's result or a user's edit, it
/// throws an `Error` that says what to do.
Verdict judge(const std::filesystem::path& folder, const std::optional<RunRecord>& record,
              const Plan& plan, const Recipe& wanted, bool force);

}  // namespace headrace
