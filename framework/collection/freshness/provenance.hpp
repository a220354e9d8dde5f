// A result's provenance is what it was made from: the pipeline, the plugins and the files read.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "collection/freshness/fingerprint.hpp"
#include "collection/inputs.hpp"
#include "pipeline/plan.hpp"

namespace headrace {

/// Identifies the results that a collection sums up.
struct CollectionKey {
  bool operator==(const CollectionKey&) const = default;

  std::string label;          ///< The names of the results' folders end with this.
  std::uint64_t results = 0;  ///< How many results were collected.
  std::string checksum;       ///< A checksum of those results.
  /// A checksum of all the finished results with the label, whatever their settings are. It can be
  /// worked out without the pipeline, so `headrace status` compares it.
  std::string listing;
};

/// Holds everything that determines a result's content.
struct Provenance {
  std::string settings;   ///< A checksum of the resolved pipeline.
  std::string revisions;  ///< A checksum of its stages' revisions.
  std::string request;    ///< A checksum of `Plan::request`.
  /// A checksum of the libraries of each plugin that was not built with Headrace, by its name.
  std::map<std::string, std::string> plugins;
  /// The input's files come first, and then the files of other options, sorted by option name.
  std::vector<Fingerprint> reads;
  /// The input's context files come first, and then the sidecars of other options' files.
  std::vector<Fingerprint> context;
  std::string series;  ///< This is `SeriesOrigin::identity`, if the input has one.
  std::string region;  ///< This describes the region and the tile, if the input has them.
  std::optional<CollectionKey> collection;  ///< This is set only for the result of `collect:`.
};

/// Returns the `pipeline` entry of run.json: the stages and revisions, and their checksums.
nlohmann::ordered_json describe_pipeline(const Plan& plan);

/// Works out the provenance of a plan's result for each input. Each call throws an `Error` if a
/// file that the plan reads is missing or is not a regular file.
class ProvenanceReader {
 public:
  explicit ProvenanceReader(const Plan& plan);

  /// Finds out enough to compare the provenance with a `stored` one, and reads as little as that
  /// allows. With no stored provenance it opens none of the input's files.
  Provenance to_compare(const FoundInput& input, const Provenance* stored) const;
  /// Takes every file's fingerprint anew, except that of a large folder which tiles share. Only
  /// those that the comparison with a `stored` provenance needs get a checksum.
  Provenance to_record(const FoundInput& input, const Provenance* stored = nullptr) const;
  /// Adds checksums for as many of the provenance's files as can be read without slowing a run
  /// down.
  void add_checksums(const FoundInput& input, Provenance& provenance) const;

  /// Returns the part of the provenance that all the plan's results have. Its `reads` are the files
  /// that options name whatever the input is, as far as they can still be read.
  Provenance in_common() const;

 private:
  class SharedFolders;

  /// Holds either files, or the fingerprint that was taken of them for all tiles.
  struct Source {
    InputFiles files;
    const Fingerprint* shared = nullptr;
  };

  struct FileLists {
    std::vector<Source> reads;
    std::vector<Source> context;
  };

  FileLists files_read(const FoundInput& input) const;
  /// Makes a provenance, with `take` giving the fingerprint of each file from its stored one.
  Provenance gather(
      const FoundInput& input, const Provenance* stored,
      const std::function<Fingerprint(const InputFiles&, const Fingerprint*)>& take) const;

  const Plan& plan_;
  Provenance shared_;
  std::shared_ptr<SharedFolders> folders_;
};

}  // namespace headrace
