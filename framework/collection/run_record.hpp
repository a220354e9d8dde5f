// This file reads and writes run.json, which records how a result was made.
#pragma once

#include <filesystem>
#include <headrace/report.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collection/freshness/provenance.hpp"

namespace headrace {

inline constexpr const char* record_name = "run.json";

struct WrittenFile {
  std::uint64_t size = 0;
  std::string checksum;
  /// The size of a shorter version that has proved to be the user's edit, and not cut short.
  std::optional<std::uint64_t> edited_size;
};

struct RunRecord {
  /// Returns whether run.json itself has been changed since it was written.
  bool is_edited() const;

  Provenance provenance;
  std::map<std::string, WrittenFile> written;  ///< The key is the path in the result folder.
  RunReport report;                            ///< Only its warnings and damage are filled in.
  std::string text;                            ///< The whole of run.json.
};

/// Returns nothing if the folder is not a result.
std::optional<RunRecord> read_record(const std::filesystem::path& folder);

void write_record(const std::filesystem::path& folder, const Plan& plan,
                  const Provenance& provenance, const RunReport& report,
                  const std::string& gpu_name);

/// Adds the present size of each of the files to the folder's record, as its `edited_size`.
void record_edits(const std::filesystem::path& folder, const RunRecord& record,
                  const std::vector<std::string>& names);

/// Returns the `params` entry of run.json.
nlohmann::ordered_json params_of(const Plan& plan);

}  // namespace headrace
