// What a result is made from: the pipeline, and the files that it reads.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "collection/inputs.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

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

/// For run.json: the stages and revisions, and the checksums that a recipe has of them.
nlohmann::ordered_json describe_pipeline(const Plan& plan);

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

}  // namespace headrace
