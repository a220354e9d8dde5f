// `Results` takes one input at a time from its file to its result folder.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

#include "collection/inputs.hpp"
#include "collection/survey.hpp"

namespace headrace {

class ResultDraft;

struct ResultSettings {
  /// Returns the result folder of an input with this name.
  std::filesystem::path folder_named(const std::filesystem::path& name) const;

  std::filesystem::path output = "results";
  std::string label;  ///< A result folder is named INPUT.LABEL.
  bool force = false;
  bool dry_run = false;
  bool strict = false;
};

struct Outcome {
  enum class Kind : std::uint8_t {
    made,
    up_to_date,
    to_do,
    failed,
    refused,           ///< The input failed, but its stored result stays valid.
    locked,            ///< Another run is working on the input.
    out_of_resources,  ///< The input may succeed when it runs alone.
    machine_fault,     ///< Every input would fail in the same way.
    interrupted,
    nothing_to_collect,  ///< No result belongs in the collection, which is left as it is.
  };
  Kind kind = Kind::failed;
  std::string reason{};  ///< Why the input failed, or why it must be run.
  RunReport report{};
  std::uint64_t bytes = 0;  ///< The size of the files to read, if the kind is `to_do`.
  std::uint64_t rows = 0;   ///< The number of rows read, if the kind is `made`.
  std::string details{};    ///< See `DetailedError`.
};

/// Runs the plan, with result files going to `folder`. Only a collection's survey lists anything.
using Runner = std::function<RunReport(const std::filesystem::path& folder, const Survey& survey)>;

/// Manages the results of one plan in one output folder. It is thread-safe, and other runs may use
/// the folder at the same time.
class Results {
 public:
  Results(const Plan& its_plan, ResultSettings its_settings)
      : plan(its_plan), settings(std::move(its_settings)), provenance_reader_(plan) {}

  /// Returns the manager of the one result that the stages under `collect:` give. Its input is
  /// `collection_input`.
  Results of_collection() const;
  static FoundInput collection_input() { return {WorkItem(std::string(collection_name), {})}; }

  /// Renames the result of an input named "collection", if it is where the collection belongs.
  void make_way_for_collection() const;

  /// The input's name is shortened if the folder's name would be too long with it.
  std::filesystem::path folder_of(const FoundInput& input) const;

  /// Finds out whether the input must be run, and writes nothing.
  Outcome check(const FoundInput& input) const;

  /// Makes the input's result, unless it is up to date. If that fails, the output folder is left as
  /// it was. `is_reading` is set while the input's files are read, by `run` or to check them.
  Outcome make(const FoundInput& input, const std::string& gpu_name, const Runner& run,
               std::atomic<bool>& is_reading) const;

  /// Removes the draft that a killed process left behind, unless another run now holds its lock.
  void clean_up(const FoundInput& input) const;

  /// Writes a failure note for `headrace status`. If a fault of the machine, such as a full disk,
  /// prevents that, it returns the fault.
  std::optional<std::string> note_failure(const FoundInput& input, const std::string& reason) const;

  const Plan& plan;
  const ResultSettings settings;

 private:
  struct InputCheck {
    Outcome outcome;
    std::optional<RunRecord> record;
    Provenance provenance;
    bool is_only_incomplete = false;  ///< See `Freshness`.
    Survey survey{};                  ///< This is filled in only for a collection.
  };

  Survey survey() const { return survey_results(settings.output, settings.label, objection_); }
  /// Fills the draft and publishes it, for an input that `checked` says is to be done.
  Outcome run_and_publish(const FoundInput& input, InputCheck& checked, ResultDraft& draft,
                          const std::string& gpu_name, const std::function<RunReport()>& run) const;

  /// Calls `run`, and meanwhile gives the provenance's files their checksums.
  RunReport run_and_checksum(const FoundInput& input, Provenance& provenance,
                             const std::function<RunReport()>& run) const;
  InputCheck check_input(
      const FoundInput& input,
      const std::function<Provenance(const Provenance* stored)>& find_provenance) const;
  /// Calls `work`, and turns any exception into an outcome.
  Outcome attempt(const FoundInput& input, const std::function<Outcome()>& work) const;

  ProvenanceReader provenance_reader_;
  Objection objection_;  ///< This is set only if the plan is that of a collection.
};

}  // namespace headrace
