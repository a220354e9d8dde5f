// run.json: how a result was made.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "batch/inputs.hpp"
#include "runtime/engine.hpp"

namespace headrace {

inline constexpr const char* record_name = "run.json";

struct FileRead {
  std::string path;  ///< Absolute.
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::string ends;  ///< A checksum.
  /// The inode, and when it last changed. While these stand, the ends need not be read again.
  std::string stamp;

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
  /// Whether run.json itself is not as it was written.
  bool is_edited() const;

  Recipe recipe;
  std::map<std::string, std::string> written;  ///< File name to checksum.
  RunReport report;                            ///< Only its warnings and damage.
  std::string text;
};

/// A plan's recipe for each input. Both calls throw, with the cause, if a file that the plan reads
/// is missing or is no regular file.
class Recipes {
 public:
  explicit Recipes(const Plan& plan);

  /// Enough to compare with what is `stored`, opening as few files as that allows.
  Recipe glance(const FoundInput& input, const Recipe* stored) const;
  Recipe examine(const FoundInput& input) const;

 private:
  const Plan& plan_;
  Recipe shared_;
};

/// Nothing if the folder is not a result.
std::optional<RunRecord> read_record(const std::filesystem::path& folder);

void write_record(const std::filesystem::path& folder, const Plan& plan, const Recipe& recipe,
                  const RunReport& report, const std::string& gpu_name);

}  // namespace headrace
