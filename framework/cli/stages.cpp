// headrace stages
#include <fmt/format.h>

#include "cli/installation.hpp"
#include "pipeline/option_value.hpp"

namespace headrace {
namespace {

std::string devices_of(const StageInfo& stage) {
  std::vector<std::string> names;
  names.reserve(stage.devices.size());
  for (const Device device : stage.devices) names.emplace_back(name_of(device));
  return fmt::format("{}", fmt::join(names, ", "));
}

void print_ports(const char* heading, const std::vector<PortInfo>& ports, const Catalog& catalog) {
  if (!ports.empty()) fmt::print("\n{}\n", heading);
  for (const PortInfo& port : ports) {
    std::string manner =
        port.need == Need::any_order ? "" : fmt::format(", {}", name_of(port.need));
    if (port.gives == Gives::once) manner = ", once";
    fmt::print("  {:12} {}{}\n  {:12} {}\n", port.name, port.types.front(), manner, "",
               catalog.type_summary(port.types.front()));
  }
}

void print_stage(const StageInfo& stage, const Catalog& catalog) {
  fmt::print("{}: {}\nRuns on {}\n", stage.name, stage.summary, devices_of(stage));
  print_ports("Inputs", stage.inputs, catalog);
  print_ports("Outputs", stage.outputs, catalog);
  if (!stage.options.empty()) fmt::print("\nOptions\n");
  for (const OptionSpec& option : stage.options) {
    fmt::print(
        "  {:12} {}\n  {:12} Takes {}; {}\n", option.name, option.help, "", accepted_values(option),
        !option.fallback
            ? "required"
            : (to_text(*option.fallback).empty() ? "optional"
                                                 : "the default is " + to_text(*option.fallback)));
  }
}

}  // namespace

int stages_command(const Arguments& arguments) {
  Catalog catalog;
  add_plugins(catalog, arguments);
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
