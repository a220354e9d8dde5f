#include "cli/run_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "cli/tiling.hpp"
#include "collection/input_list.hpp"
#include "collection/installation.hpp"
#include "collection/series/naming.hpp"
#include "embed/planner.hpp"

namespace headrace {
namespace {

Plan plan_of(const Arguments& arguments, Catalog& catalog,
             const std::vector<std::string>& settings) {
  if (!arguments.caller.pipeline) return load_plan(arguments.pipeline, catalog, settings);
  Pipeline pipeline = *arguments.caller.pipeline;
  for (const std::string& setting : settings) {
    const std::size_t equals = setting.find('=');
    pipeline.set(setting.substr(0, equals), setting.substr(equals + 1));
  }
  Inlets none;
  return PipelinePlanner(catalog, none).plan(pipeline);
}

/// Throws if an input is really a NAME=VALUE that lacks its `--set`. The other inputs would
/// otherwise get results with the wrong settings.
void refuse_if_setting(const std::string& input, const Plan& plan) {
  const std::size_t equals = input.find('=');
  if (equals == std::string::npos) return;
  const std::string name = input.substr(0, equals);
  const bool is_known = std::ranges::count(plan.params, name, &PlannedParam::name) > 0 ||
                        std::ranges::any_of(plan.stages, [&](const PlannedStage& stage) {
                          return name.starts_with(stage.name + '.');
                        });
  std::error_code error;
  if (is_known && !std::filesystem::exists(input, error)) {
    throw UsageError(fmt::format("{} is no file; each setting takes a --set of its own", input));
  }
}

ResultSettings result_settings(const Plan& plan, ResultSettings settings) {
  if (settings.label.empty()) settings.label = plan.name;
  if (settings.label.find('/') != std::string::npos) throw UsageError("--name cannot hold a slash");
  std::error_code error;
  const auto found = status(settings.output, error);
  if (settings.output.empty() || error == std::errc::not_a_directory ||
      (exists(found) && !is_directory(found))) {
    throw UsageError(
        fmt::format("-o needs a folder, and \"{}\" is not one", settings.output.string()));
  }
  return settings;
}

}  // namespace

RunRequest::RunRequest(const Arguments& arguments) {
  check_device(arguments.workers.device);
  add_plugins(catalog, arguments.plugin_paths);
  plan = plan_of(arguments, catalog, arguments.settings);
  const bool knows_tiles = std::ranges::count(plan.params, "tiles", &PlannedParam::name) > 0;
  if (arguments.search.are_tiles && knows_tiles) {
    std::vector<std::string> all = arguments.settings;
    all.emplace_back("tiles=true");
    plan = plan_of(arguments, catalog, all);
  }
  if (arguments.collect_only && !plan.collect) {
    throw UsageError(
        fmt::format("--collect-only: {} has no stages under collect:{}", plan.name,
                    knows_tiles && !arguments.search.are_tiles ? " without --tiles" : ""));
  }
  if (arguments.inputs.empty() && arguments.list.empty() && !arguments.collect_only) {
    throw UsageError("INPUT is required, or --files-from; see --help");
  }
  for (const std::string& input : arguments.inputs) refuse_if_setting(input, plan);
  require_settings(plan);
  if (reads_only_other_files(plan)) {
    throw UsageError(
        fmt::format("{} would not read its inputs; give a file option $input", plan.name));
  }
  if (arguments.workers.device == "cpu") place(plan, false);
  collects = plan.collect && !arguments.no_collect;
  if (arguments.workers.device == "cpu" && collects) place(*plan.collect, false);
  settings = result_settings(plan, arguments.results);
  if (arguments.collect_only) return;

  std::vector<std::string> named = arguments.inputs;
  if (!arguments.list.empty()) listed = read_input_list(arguments.list);
  named.insert(named.end(), listed.begin(), listed.end());
  if (named.empty()) throw Error("the list of inputs is empty");
  found = find_inputs(named, search_for(plan, arguments.search), catalog);
  name_series_after_results(found, settings);
  if (const std::size_t count = found.passed_over.size(); count > 0 && !arguments.quiet) {
    std::string files = printable(found.passed_over.front());
    if (count > 1) files += fmt::format(" and {} more", count - 1);
    std::cerr << "Files of other kinds were passed over: " + files + "\n";
  }
  for (const auto& lines : {found.notices, found.failures}) {
    for (const std::string& line : lines) std::cerr << printable(line) + "\n";
  }
  if (arguments.caller.on_search_failure) {
    std::ranges::for_each(found.failures, arguments.caller.on_search_failure);
  }
  if (arguments.search.are_tiles) make_tiles(*this, arguments.tiles);
}

}  // namespace headrace
