// run.json: how a result was made.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/engine.hpp"

namespace headrace {

inline constexpr const char* record_name = "run.json";

struct FileRead {
  std::string path;  ///< Absolute.
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::string ends;  ///< A checksum.

  /// Where it is mounted does not count.
  bool same_content(const FileRead& other) const {
    return size == other.size && modified_ns == other.modified_ns && ends == other.ends;
  }
};

/// All that decides what a result holds.
struct Recipe {
  std::string settings;         ///< A checksum of the resolved pipeline.
  std::string revisions;        ///< A checksum of its stages' revisions.
  std::vector<FileRead> reads;  ///< The input, then the others by stage.option.
};

struct RunRecord {
  Recipe recipe;
  std::map<std::string, std::string> written;  ///< File name to checksum.
  RunReport report;                            ///< Only its warnings and damage.
  bool edited = false;                         ///< run.json itself is not as it was written.
};

/// Throws, with the cause, if a file that the plan reads is missing or is no regular file.
Recipe make_recipe(const Plan& plan, const Catalog& catalog, const std::filesystem::path& input,
                   bool is_group);

/// Nothing if the folder is not a result.
std::optional<RunRecord> read_record(const std::filesystem::path& folder);

void write_record(const std::filesystem::path& folder, const Plan& plan, const Recipe& recipe,
                  const RunReport& report, const std::string& gpu_name);

}  // namespace headrace
