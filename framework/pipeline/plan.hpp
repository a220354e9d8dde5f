// A plan is a pipeline that has passed every check. Making one opens no data and loads no plugin.
#pragma once

#include <filesystem>
#include <headrace/work_item.hpp>
#include <memory>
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
  /// If this is set, the value comes from the port that it names, once the run is under way.
  std::optional<Entry> port{};
  /// This names the param that must still be set, if the option has no value and no default.
  std::string unset_param{};
};

/// A link names the output that feeds an input port or an option.
struct Link {
  std::size_t stage = 0;
  std::size_t port = 0;
  Location where;
  std::string text{};     ///< This is the output's name, as the pipeline gives it.
  std::size_t input = 0;  ///< This is the input port that is fed, unless `option` is set.
  std::optional<std::size_t> option{};
  std::string column{};  ///< This column gives the option's value. If it is empty, all do.
  /// This is the source whose runs and batches the link's stream has.
  std::size_t origin = 0;
  /// Whether the stage sees one value, and not a stream of batches.
  bool single = false;
  /// Whether that value is the whole stream, which the runtime packs into one batch.
  bool gathered = false;
  /// Whether the link's batches wait for another source, so that their own source must be held
  /// back.
  bool holds_source = false;
  /// Whether the output's type is bulky, so that its batches count against the budget while they
  /// wait.
  bool bulky = false;
};

struct PlannedStage {
  /// Returns the input port that a link feeds. An option counts as a port that takes a table.
  const PortInfo& port_of(const Link& link) const;

  std::string name;
  Location where;
  const StageInfo* info = nullptr;  ///< It points into the catalog, which must outlive the plan.
  std::optional<Device> pinned;
  /// Whether the stage's `when` is true. A finished plan has only such stages.
  bool wanted = true;
  /// Whether `unless` leaves out this stage or one that it needs. A finished plan has no such
  /// stage.
  bool is_superseded = false;
  bool is_bypassed = false;  ///< A finished plan has no such stage.
  bool collects = false;     ///< Whether the stage is under `collect:`.
  /// These stages were identical to this one, which does their work too.
  std::vector<std::string> stands_for;
  /// The links are in the order of `info->inputs`, and those of options come last. An optional
  /// input may have none, and a list has several.
  std::vector<Link> inputs;
  /// These give each output's type. For an `OutputLike` that is a port of an earlier stage.
  std::vector<const PortInfo*> outputs;
  std::vector<PlannedOption> options;  ///< The values follow `info->options`.
  std::vector<bool> single_outputs;    ///< Whether each output gives one value, and not a stream.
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
  std::vector<PlannedParam> params;
  std::vector<std::string> context;  ///< These patterns name the context files of an input.
  std::vector<PlannedStage> stages;  ///< Each stage comes after all the stages that feed it.
  /// These params have no value, though a stage needs one. Such a plan is valid, but cannot run.
  std::vector<std::string> unset;
  /// This is all that the user wrote to get this plan: the pipeline's name, the `--set` options,
  /// and the texts of pipelines that are not installed ones. It stays the same when Headrace is
  /// upgraded.
  std::string request;
  /// This plan holds the stages under `collect:`. It is null if there are none.
  std::shared_ptr<const Plan> collect;
};

/// `settings` are the NAME=VALUE of `--set`. Throws a `PipelineError` that lists all that is wrong.
Plan make_plan(const std::string& text, const std::filesystem::path& file, const Catalog& catalog,
               const std::vector<std::string>& settings = {});

/// Makes the plan of a pipeline that has been parsed, or built by a program.
Plan make_plan(Declaration outer, const std::filesystem::path& file, const Catalog& catalog,
               const std::vector<std::string>& settings, Problems& problems);

/// Returns the value that an option has while `input` is processed.
Value value_for(const PlannedStage& stage, std::size_t option, const WorkItem& input);

/// Replaces {dir}, {folder}, {name} and {stem} in a path by the folder, that folder's name, the
/// name and the stem of the input's first file.
std::filesystem::path path_for(std::string_view pattern, const WorkItem& input);

/// Makes a stage for a device, with the options that it has while `input` is processed.
std::unique_ptr<Stage> make_stage(const Plan& plan, const PlannedStage& planned, Device device,
                                  const WorkItem& input);

/// Returns whether the plan reads files, but the same ones whatever its input is.
bool reads_only_other_files(const Plan& plan);

/// Returns whether some stage can only run on a GPU.
bool needs_gpu(const Plan& plan);

/// Returns each stage's device. A stage that is not pinned gets the GPU if there is one and the
/// stage can use it. Throws a `PipelineError` if a stage needs a GPU and there is none.
std::vector<Device> place(const Plan& plan, bool has_gpu);

}  // namespace headrace
