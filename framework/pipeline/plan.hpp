// A pipeline that has passed every check. Making one opens no data and loads no plugin.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/catalog.hpp"
#include "pipeline/declaration.hpp"

namespace headrace {

struct PlannedOption {
  Value value;
  /// A file option is `$input`, or a path from `base` that may hold {dir} and {stem}.
  bool is_input = false;
  std::filesystem::path base;
};

/// What feeds one input port.
struct Link {
  std::size_t stage = 0;
  std::size_t port = 0;
  Location where;
  /// The stage sees one value, and not a stream of batches.
  bool single = false;
  /// That value is the whole stream, which the runtime packs into one batch.
  bool gathered = false;
  /// Its batches wait for another source, so their own must be held back meanwhile.
  bool holds_source = false;
  /// By the type of the output, so its batches count against the budget while they wait.
  bool bulky = false;
};

struct PlannedStage {
  std::string name;
  Location where;
  const StageInfo* info = nullptr;  ///< In the catalog, which must outlive the plan.
  std::optional<Device> pinned;
  bool wanted = true;        ///< By its `when`. A finished plan has only such stages.
  std::vector<Link> inputs;  ///< In the order of `info->inputs`, less one that is not fed.
  std::vector<PlannedOption> options;  ///< In the order of `info->options`.
  std::vector<bool> single_outputs;
};

struct PlannedParam {
  std::string name;
  std::string help;
  std::optional<Value> value;
};

struct Plan {
  const Catalog* catalog = nullptr;
  std::string name;
  std::string description;
  bool is_installed = false;  ///< Whether the outermost pipeline came with Headrace.
  std::vector<PlannedParam> params;
  std::vector<PlannedStage> stages;  ///< Each after all that feed it.
  /// Params that have no value, though a stage needs one. The plan is sound, but cannot run.
  std::vector<std::string> unset;
  /// All that the user wrote to get this plan: the pipeline's name, the `--set` options, and the
  /// texts of pipelines that are not installed ones. It stays the same when Headrace is upgraded.
  std::string request;
};

/// `settings` are the NAME=VALUE of `--set`. Throws a `PipelineError` that lists all that is wrong.
Plan make_plan(const std::string& text, const std::filesystem::path& file, const Catalog& catalog,
               const std::vector<std::string>& settings = {});

/// The same for a pipeline that has been parsed, or built by a program.
Plan make_plan(Declaration outer, const std::filesystem::path& file, const Catalog& catalog,
               const std::vector<std::string>& settings, Problems& problems);

/// Returns the value that an option has while `input` is processed. `stem` stands for `{stem}` in
/// the names of result files. If it is empty, the stem of the input's first file is taken.
Value value_for(const PlannedStage& stage, std::size_t option, const std::filesystem::path& input,
                const std::string& stem = "");

/// Makes a stage for a device, with the options that it has while `input` is processed.
std::unique_ptr<Stage> make_stage(const Plan& plan, const PlannedStage& planned, Device device,
                                  const std::filesystem::path& input, const std::string& stem = "");

/// Whether the plan reads files, but the same ones whatever its input is.
bool reads_only_other_files(const Plan& plan);

/// Whether some stage cannot do without one.
bool needs_gpu(const Plan& plan);

/// Each stage's device: the GPU, wherever there is one and the stage can use it.
std::vector<Device> place(const Plan& plan, bool has_gpu);

}  // namespace headrace
