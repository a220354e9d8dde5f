// Whether a result must be made, and whether it may be.
#pragma once

#include <filesystem>
#include <string>

#include "collection/run_record.hpp"

namespace headrace {

/// The command is at odds with a result that is there.
class Refusal : public Error {
 public:
  using Error::Error;
};

struct Verdict {
  bool up_to_date = false;
  RunReport report;    ///< The warnings and damage of a result that is up to date.
  std::string reason;  ///< Why it must be made.
};

/// Changes nothing. Throws, with the way out, if making the result would cost a user something.
Verdict judge(const std::filesystem::path& folder, const std::optional<RunRecord>& record,
              const Plan& plan, const Recipe& wanted, bool force);

/// Whether a file of the result is gone, or has been emptied.
bool is_lost(const std::filesystem::path& folder, const std::string& name, const RunRecord& record);

/// Whether `name` below `folder` is a file of the result, as it was written or emptied.
bool is_untouched(const std::filesystem::path& folder, const std::string& name,
                  const RunRecord& record);

}  // namespace headrace
