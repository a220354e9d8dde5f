// A result's provenance is what it was made from: the pipeline, the plugins and the files read.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "collection/freshness/fingerprint.hpp"
#include "collection/inputs.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

/// Holds everything that determines a result's content.
struct Provenance {
  std::string settings;   ///< A checksum of the resolved pipeline.
  std::string revisions;  ///< A checksum of its stages' revisions.
  std::string request;    ///< A checksum of `Plan::request`.
  /// A checksum of the libraries of each plugin that was not built with Headrace, by its name.
  std::map<std::string, std::string> plugins;
  /// The input's files come first, and then the files of other options, sorted by option name.
  std::vector<Fingerprint> reads;
};

/// Returns the `pipeline` entry of run.json: the stages and revisions, and their checksums.
nlohmann::ordered_json describe_pipeline(const Plan& plan);

/// Works out the provenance of a plan's result for each input. Each call throws an `Error` if a
/// file that the plan reads is missing or is not a regular file.
class ProvenanceReader {
 public:
  explicit ProvenanceReader(const Plan& plan);

  /// Finds out enough to compare the provenance with a `stored` one, and reads as little as that
  /// allows. With no stored provenance it opens no file.
  Provenance to_compare(const FoundInput& input, const Provenance* stored) const;
  /// Takes every file's fingerprint anew. Only those that the comparison with a `stored` provenance
  /// needs get a checksum.
  Provenance to_record(const FoundInput& input, const Provenance* stored = nullptr) const;
  /// Adds checksums for as many of the provenance's files as can be read without slowing a run
  /// down.
  void add_checksums(const FoundInput& input, Provenance& provenance) const;

 private:
  std::vector<InputFiles> files_read(const FoundInput& input) const;

  const Plan& plan_;
  Provenance shared_;
};

}  // namespace headrace
