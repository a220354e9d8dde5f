// `headrace stages` lists the stages, describes one, or prints the stage reference.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "cli/stage_example.hpp"
#include "collection/installation.hpp"
#include "pipeline/option_value.hpp"

namespace headrace {
namespace {

std::string devices_of(const StageInfo& stage) {
  std::vector<std::string> names;
  names.reserve(stage.devices.size());
  for (const Device device : stage.devices) names.emplace_back(name_of(device));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string type_of(const PortInfo& port) {
  if (port.like >= 0) return "the input's type";
  if (port.is_list) {
    return (port.need == Need::optional ? "any number of " : "one or more of ") + port.type_name();
  }
  if (port.gives == Gives::once) return port.type_name() + ", once";
  return port.need == Need::any_order ? port.type_name()
                                      : fmt::format("{}, {}", port.type_name(), name_of(port.need));
}

std::string values_in_words(const OptionSpec& option) {
  const std::string fallback = option.fallback ? to_text(*option.fallback) : "";
  return fmt::format("Takes {}; {}", accepted_values(option),
                     !option.fallback
                         ? "required"
                         : (fallback.empty() ? "optional" : "the default is " + fallback));
}

void print_ports(const char* heading, const std::vector<PortInfo>& ports) {
  if (!ports.empty()) fmt::print("\n{}\n", heading);
  for (const PortInfo& port : ports) {
    fmt::print("  {:12} {}\n  {:12} {}\n", port.name, type_of(port), "", port.type_summary);
  }
}

void print_stage(const StageInfo& stage, const Catalog& catalog) {
  fmt::print("{}: {}\nRuns on {}\n", stage.name, stage.summary, devices_of(stage));
  print_ports("Inputs", stage.inputs);
  print_ports("Outputs", stage.outputs);
  if (!stage.options.empty()) fmt::print("\nOptions\n");
  for (const OptionSpec& option : stage.options) {
    fmt::print("  {:12} {}\n  {:12} {}\n", option.name, option.help, "", values_in_words(option));
  }
  fmt::print("\nExample\n{}", example_pipeline(stage, catalog));
}

constexpr const char* reference_opening = R"(# Stage reference

This page lists each stage's ports and options. `headrace stages NAME` prints one entry, and `headrace stages --markdown`
writes the whole page. [Data types](data-types.md) describes what the ports carry.

Each example is a whole [pipeline file](pipelines.md), with the fewest stages that lead from the input to the stage:

- It gives the options that the stage needs, and one more at its default. A value with no default is a param such as
  `$box`. Write your value in its place, or give it with `--set box=VALUE`.
- To keep the stage's output, add a stage that writes it, such as `table.write`.
- A few stages need more than a type, such as RGB frames or classified points. The run then names the stage to add.
- A stage under `collect:` [sums up the results](collections.md#one-table-for-the-whole-collection) of another pipeline.
  Write that pipeline's name in place of `PIPELINE`.
)";

void print_reference(const Catalog& catalog) {
  fmt::print("{}", reference_opening);
  for (const StageInfo* stage : catalog.stages()) {
    fmt::print("\n## {}\n\n{}. Runs on {}.\n\n", stage->name, stage->summary, devices_of(*stage));
    for (const PortInfo& port : stage->inputs) {
      fmt::print("- Input `{}`: {}\n", port.name, type_of(port));
    }
    for (const PortInfo& port : stage->outputs) {
      fmt::print("- Output `{}`: {}\n", port.name, type_of(port));
    }
    for (const OptionSpec& option : stage->options) {
      fmt::print("- `{}`: {}. {}.\n", option.name, option.help, values_in_words(option));
    }
    fmt::print("\n```yaml\n{}```\n", example_pipeline(*stage, catalog));
  }
}

}  // namespace

int stages_command(const Arguments& arguments) {
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  if (arguments.markdown) {
    print_reference(catalog);
    return 0;
  }
  if (arguments.subject.empty()) {
    for (const StageInfo* stage : catalog.stages()) {
      fmt::print("{:23} {:10} {}\n", stage->name, devices_of(*stage), stage->summary);
    }
    return 0;
  }
  const StageInfo* stage = catalog.find_stage(arguments.subject);
  if (stage == nullptr) {
    throw UsageError(unknown_name("stage", arguments.subject, catalog.stage_names()));
  }
  print_stage(*stage, catalog);
  return 0;
}

}  // namespace headrace
