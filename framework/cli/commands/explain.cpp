// `headrace explain` shows a pipeline's stages, their devices and the copies between them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <headrace/markup.hpp>

#include "cli/commands.hpp"
#include "collection/installation.hpp"
#include "pipeline/option_value.hpp"

namespace headrace {
namespace {

struct Edge {
  std::size_t from;
  std::size_t to;
  std::string output;  ///< The output's name, as `from` would give it.
  std::string label;
};

/// Returns whether a stage gives a link's rows on, on whichever device they are.
bool passes_on(const PlannedStage& stage, const Link& link) {
  return stage.port_of(link).placement == Placement::anywhere &&
         std::ranges::count(stage.info->outputs, static_cast<int>(link.input), &PortInfo::like) > 0;
}

Device device_of_data(const Plan& plan, const std::vector<Device>& devices, const Link& link) {
  const PlannedStage& producer = plan.stages[link.stage];
  const PortInfo& output = producer.info->outputs[link.port];
  for (const Link& earlier : producer.inputs) {
    if (devices[link.stage] == Device::cuda && std::cmp_equal(earlier.input, output.like) &&
        passes_on(producer, earlier)) {
      return device_of_data(plan, devices, earlier);
    }
  }
  return output.placement == Placement::on_host ? Device::cpu : devices[link.stage];
}

std::vector<Edge> edges_of(const Plan& plan, const std::vector<Device>& devices) {
  std::vector<Edge> edges;
  for (std::size_t to = 0; to < plan.stages.size(); ++to) {
    const PlannedStage& stage = plan.stages[to];
    for (const Link& link : stage.inputs) {
      const PlannedStage& producer = plan.stages[link.stage];
      const PortInfo& output = producer.info->outputs[link.port];
      std::string label = producer.outputs[link.port]->type_name();
      if (link.option) label += ", as the option " + stage.info->options[*link.option].name;
      const Need need = link.gathered ? Need::whole_stream : stage.port_of(link).need;
      if (need != Need::any_order && !producer.single_outputs[link.port]) {
        label += fmt::format(", {}", name_of(need));
      }
      const Device data_device = device_of_data(plan, devices, link);
      const bool is_read_on_host =
          link.option || stage.port_of(link).placement == Placement::anywhere;
      const bool stays = devices[to] == Device::cuda && passes_on(stage, link);
      if (!stays && data_device != (is_read_on_host ? Device::cpu : devices[to])) {
        label += data_device == Device::cpu ? ", copied to the device" : ", copied to the host";
      }
      edges.push_back({link.stage, to,
                       link.port == 0 ? producer.name : producer.name + "." + output.name, label});
    }
  }
  return edges;
}

std::vector<std::string> python_files_of(const PlannedStage& stage) {
  std::vector<std::string> files;
  for (std::size_t index = 0; index < stage.options.size(); ++index) {
    if (stage.info->options[index].reads != python_family) continue;
    const PlannedOption& option = stage.options[index];
    files.push_back(option.is_input ? "$input" : (option.base / to_text(option.value)).string());
  }
  return files;
}

void print_text(const Plan& plan, const std::vector<Device>& devices) {
  std::size_t name_width = 0;
  std::size_t use_width = 0;
  for (const PlannedStage& stage : plan.stages) {
    name_width = max(name_width, stage.name.size());
    use_width = max(use_width, stage.info->name.size());
  }
  const std::vector<Edge> edges = edges_of(plan, devices);
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    std::vector<std::string> feeds;
    for (const Edge& edge : edges) {
      if (edge.to == i) {
        feeds.push_back(printable(fmt::format("  <- {} ({})", edge.output, edge.label)));
      }
    }
    for (const std::string& file : python_files_of(plan.stages[i])) {
      feeds.push_back(printable(fmt::format("  runs the Python code in {}", file)));
    }
    for (const std::string& name : plan.stages[i].stands_for) {
      feeds.push_back(printable(fmt::format("  also does the work of {}", name)));
    }
    const std::string head =
        fmt::format("{:{}}  {:{}}  {:4}", printable(plan.stages[i].name), name_width,
                    plan.stages[i].info->name, use_width, name_of(devices[i]));
    fmt::print("{}{}\n", head,
               fmt::join(feeds, fmt::format("\n{:{}}", "", name_width + use_width + 8)));
  }
}

void print_dot(const Plan& plan, const std::vector<Device>& devices) {
  fmt::print("digraph pipeline {{\n  node [shape=box];\n");
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    fmt::print("  s{} [label=\"{}\\n{} on {}\"];\n", i, escaped(plan.stages[i].name),
               escaped(plan.stages[i].info->name), name_of(devices[i]));
  }
  for (const Edge& edge : edges_of(plan, devices)) {
    fmt::print("  s{} -> s{} [label=\"{}\"];\n", edge.from, edge.to, escaped(edge.label));
  }
  fmt::print("}}\n");
}

void print_mermaid(const Plan& plan, const std::vector<Device>& devices) {
  fmt::print("flowchart TD\n");
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    fmt::print("  s{}[\"{}<br>{} on {}\"]\n", i, escaped(plan.stages[i].name, "#"),
               escaped(plan.stages[i].info->name, "#"), name_of(devices[i]));
  }
  for (const Edge& edge : edges_of(plan, devices)) {
    fmt::print("  s{} -->|\"{}\"| s{}\n", edge.from, escaped(edge.label, "#"), edge.to);
  }
}

}  // namespace

int explain_command(const Arguments& arguments) {
  Catalog catalog;
  add_plugins(catalog, arguments.plugin_paths);
  const Plan plan = load_plan(arguments.pipeline, catalog, arguments.settings);
  const ChosenDevice device = choose_device(arguments.workers.device);
  const std::vector<Device> devices = place(plan, device.gpu != nullptr);
  if (arguments.format == "dot") {
    print_dot(plan, devices);
  } else if (arguments.format == "mermaid") {
    print_mermaid(plan, devices);
  } else {
    fmt::print("{} on {}\n\n", printable(plan.name), device.description);
    print_text(plan, devices);
    if (plan.collect) {
      fmt::print("\nAfter the last input\n\n");
      print_text(*plan.collect, place(*plan.collect, device.gpu && needs_gpu(*plan.collect)));
    }
  }
  return 0;
}

}  // namespace headrace
