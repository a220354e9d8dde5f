// What a result is made from: the pipeline, the plugins, and the files that are read.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "collection/fingerprint.hpp"
#include "collection/inputs.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

/// All that decides what a result holds.
struct Recipe {
  std::string settings;   ///< A checksum of the resolved pipeline.
  std::string revisions;  ///< A checksum of its stages' revisions.
  std::string request;    ///< A checksum of `Plan::request`.
  /// A checksum of the libraries of each plugin that was not built with Headrace, by its name.
  std::map<std::string, std::string> plugins;
  std::vector<Fingerprint>
      reads;  ///< The input's files, then those of other options by their names.
};

/// Returns the `pipeline` entry of run.json: the stages and revisions, and their checksums.
nlohmann::ordered_json describe_pipeline(const Plan& plan);

/// Makes a plan's recipe for each input. Each call throws an `Error` if a file that the plan reads
/// is missing or is no regular file.
class Recipes {
 public:
  explicit Recipes(const Plan& plan);

  /// Finds out enough to compare the recipe with a `stored` one, and reads as little as that
  /// allows. With no stored recipe it opens no file.
  Recipe to_compare(const FoundInput& input, const Recipe* stored) const;
  /// Takes every file's fingerprint anew. Only those that the comparison with a `stored` recipe
  /// needs get a checksum.
  Recipe to_record(const FoundInput& input, const Recipe* stored = nullptr) const;
  /// Gives checksums to as many of the recipe's files as can be read without slowing a run down.
  void add_checksums(const FoundInput& input, Recipe& recipe) const;

 private:
  std::vector<InputFiles> files_read(const FoundInput& input) const;

  const Plan& plan_;
  Recipe shared_;
};

}  // namespace headrace
