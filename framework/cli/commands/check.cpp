// `headrace check` reports the errors in a pipeline.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "collection/installation.hpp"

namespace headrace {

int check_command(const Arguments& arguments) {
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  const Plan plan = load_plan(arguments.pipeline, catalog, arguments.settings);
  fmt::print("{}: ok, {} stage{}\n", printable(arguments.pipeline), plan.stages.size(),
             plan.stages.size() == 1 ? "" : "s");
  return 0;
}

}  // namespace headrace
