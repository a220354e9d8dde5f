// One input, from its file to its result folder.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "collection/inputs.hpp"
#include "collection/run_record.hpp"

namespace headrace {

struct ResultSettings {
  std::filesystem::path output = "results";
  std::string label;  ///< Follows the input's name in its result folder's.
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
    refused,  ///< It failed, but its result stands: it is the command that is at odds with it.
    locked,   ///< Another run is at work on it.
    out_of_resources,  ///< It may succeed when it runs alone.
    machine_fault,     ///< Every input would fail so.
    interrupted,
  };
  Kind kind = Kind::failed;
  std::string reason{};  ///< Why it failed, or is to do.
  RunReport report{};
  std::uint64_t bytes = 0;  ///< That it reads, if it is to do.
  std::uint64_t rows = 0;   ///< That it had, if it was made.
};

/// Runs the plan on `input`, with result files going to `folder`.
using Runner = std::function<RunReport(const std::filesystem::path& input,
                                       const std::filesystem::path& folder)>;

/// The results of one plan in one output folder. Safe on any thread, and beside other runs.
class Results {
 public:
  Results(const Plan& its_plan, ResultSettings its_settings)
      : plan(its_plan), settings(std::move(its_settings)), recipes_(plan) {}

  /// The input's name is shortened if the folder's name would be too long with it.
  std::filesystem::path folder_of(const FoundInput& input) const;

  /// Whether there is anything to do. Writes nothing.
  Outcome look(const FoundInput& input) const;

  /// Unless the result is made, the output folder is left as it was. `is_reading` is set while the
  /// input's files are read, by `run` or to check them.
  Outcome make(const FoundInput& input, const std::string& gpu_name, const Runner& run,
               std::atomic<bool>& is_reading) const;

  /// Clears up what a killed process has left of the input, unless another run has taken it on.
  void clear_up(const FoundInput& input) const;

  /// For `headrace status`. Returns the fault of the machine that stood in the way, if any.
  std::optional<std::string> note_failure(const FoundInput& input, const std::string& reason) const;

  const Plan& plan;
  const ResultSettings settings;

 private:
  struct Judged {
    Outcome outcome;
    std::optional<RunRecord> record;
    Recipe recipe;
    bool is_only_incomplete = false;  ///< See `Verdict`.
  };

  /// Calls `run`, and meanwhile gives the recipe's files their checksums.
  RunReport run_and_checksum(const FoundInput& input, Recipe& recipe,
                             const std::function<RunReport()>& run) const;
  Judged judge_input(const FoundInput& input,
                     const std::function<Recipe(const Recipe* stored)>& find_recipe) const;
  Outcome attempt(const FoundInput& input, const std::function<Outcome()>& work) const;

  Recipes recipes_;
};

}  // namespace headrace
