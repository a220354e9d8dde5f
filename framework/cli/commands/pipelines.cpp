// `headrace pipelines` lists the installed pipelines, or prints one.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "collection/installation.hpp"
#include "pipeline/declaration.hpp"
#include "pipeline/option_value.hpp"

namespace headrace {

void print_params(const Arguments& arguments) {
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  const Plan plan = load_plan(arguments.pipeline, catalog);
  fmt::print("{}: {}\n", printable(plan.name), printable(plan.description));
  for (const PlannedParam& param : plan.params) {
    if (param.name.find('.') != std::string::npos) continue;
    // The default of an inherited param is stored in the inner pipeline's param STAGE.NAME.
    std::optional<Value> value = param.value;
    for (const PlannedParam& inner : plan.params) {
      if (!value && inner.name.ends_with('.' + param.name)) value = inner.value;
    }
    const std::string setting = param.name + "=" + (value ? to_text(*value) : "");
    fmt::print("  --set {:21} {}\n", printable(setting), printable(param.help));
  }
}

int pipelines_command(const Arguments& arguments) {
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  if (arguments.subject.empty()) {
    for (const auto& [name, file] : catalog.pipelines()) {
      fmt::print("{:16} {}\n", name, load_plan(name, catalog).description);
    }
    return 0;
  }
  // The file is printed as it is, since it documents its params and users can adapt it.
  load_plan(arguments.subject, catalog);
  fmt::print("{}", read_pipeline_file(find_pipeline(arguments.subject, catalog)));
  return 0;
}

}  // namespace headrace
