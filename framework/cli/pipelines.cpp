// headrace pipelines
#include <fmt/core.h>

#include "batch/installation.hpp"
#include "cli/commands.hpp"
#include "pipeline/declaration.hpp"

namespace headrace {

int pipelines_command(const Arguments& arguments) {
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  if (arguments.subject.empty()) {
    for (const auto& [name, file] : catalog.pipelines()) {
      fmt::print("{:16} {}\n", name, load_plan(name, catalog).description);
    }
    return 0;
  }
  // The file itself: it documents its params, and is the start of a pipeline of one's own.
  load_plan(arguments.subject, catalog);
  fmt::print("{}", read_pipeline_file(find_pipeline(arguments.subject, catalog)));
  return 0;
}

}  // namespace headrace
