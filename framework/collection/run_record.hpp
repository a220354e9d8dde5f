// run.json: how a result was made.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collection/recipe.hpp"
#include "runtime/engine.hpp"

namespace headrace {

inline constexpr const char* record_name = "run.json";

struct RunRecord {
  /// Whether run.json itself is not as it was written.
  bool is_edited() const;
  /// Those of its settings that are not the plan's, as "size=512, leaf unset". Params are named if
  /// any differ, since they are what users set, and else stages' options. It is empty if none does.
  std::string settings_unlike(const Plan& plan) const;

  Recipe recipe;
  std::map<std::string, std::string> written;  ///< File name to checksum.
  RunReport report;                            ///< Only its warnings and damage.
  std::string text;
};

/// Nothing if the folder is not a result.
std::optional<RunRecord> read_record(const std::filesystem::path& folder);

void write_record(const std::filesystem::path& folder, const Plan& plan, const Recipe& recipe,
                  const RunReport& report, const std::string& gpu_name);

}  // namespace headrace
