#include "pipeline/wiring.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

namespace headrace {
namespace {

std::string type_mismatch(const std::string& stage, const PortInfo& input, const std::string& from,
                          const PortInfo& output) {
  const TypeId& wanted = input.types.front();
  const TypeId* same_name = find_named(output.types, wanted.name);
  if (same_name == nullptr) {
    return fmt::format("{} takes {}, but \"{}\" gives {}", stage, wanted.name, from,
                       output.type_name());
  }
  return fmt::format(
      "{0} takes the {1} of {2}, but \"{3}\" gives the {1} of {4}; if these are one type from a "
      "shared header, name its owner in its DataType",
      stage, wanted.name, wanted.owner, from, same_name->owner);
}

/// A stage whose first output may hold anything can offer the same rows under definite types on its
/// other outputs. Returns the first of those that suits the input, or else the link's own port.
std::size_t suitable_output(const PlannedStage& producer, const Link& link, const PortInfo& input) {
  if (link.port != 0 || producer.info->outputs.front().like >= 0) return link.port;
  const auto& ports = producer.info->outputs;
  if (ports.front().type_name() != Batch::type.name) return 0;
  const auto found = std::ranges::find_if(ports, [&](const PortInfo& port) {
    return std::ranges::count(port.types, input.types.front()) > 0;
  });
  return found != ports.end() ? found - ports.begin() : 0;
}

constexpr std::size_t unlinked = std::numeric_limits<std::size_t>::max();

class Wiring {
 public:
  Wiring(std::vector<PlannedStage>& stages, Problems& problems)
      : stages_(stages), problems_(problems), visited_(stages.size()) {}

  void link(PlannedStage& stage, const DeclaredStage& declared) {
    if (stage.info == nullptr) return;
    const auto& ports = stage.info->inputs;
    std::vector<std::string> missing;
    for (const PortInfo& port : ports) {
      if (port.need != Need::optional) missing.push_back(port.name);
    }
    if (missing.empty() && declared.from.empty() && !ports.empty()) missing = {ports.front().name};
    for (const Entry& entry : declared.from) {
      const PortInfo* port = input_port(stage, entry);
      if (port == nullptr) {
        missing.clear();  // The entry may have been meant for any of these ports.
        continue;
      }
      std::erase(missing, port->name);
      const auto input = static_cast<std::size_t>(port - ports.data());
      if (!port->is_list && std::ranges::count(stage.inputs, input, &Link::input) > 0) {
        problems_.add(entry.where,
                      fmt::format(R"(the input "{}" of {} takes one stage, and this makes several)",
                                  port->name, stage.info->name));
      } else {
        stage.inputs.emplace_back(find_output(entry)).input = input;
      }
    }
    std::ranges::stable_sort(stage.inputs, {}, &Link::input);
    for (const std::string& name : missing) {
      problems_.add(stage.where,
                    fmt::format(R"(nothing feeds the input "{}" of {}; name a stage in "from:")",
                                name, stage.info->name));
    }
    link_options(stage);
    for (const Link& link : stage.inputs) {
      if (link.stage == unlinked || stages_[link.stage].collects == stage.collects) continue;
      problems_.add(link.where,
                    "stages under \"collect\" run after all inputs, so no link can join them to "
                    "the others; read the results' files instead");
    }
  }

  /// Sorts depth first, so that a stage comes after those that feed it, and otherwise keeps its
  /// order.
  void visit(std::size_t index) {
    if (visited_[index]) return;
    visited_[index] = true;
    path_.push_back(index);
    for (Link& link : stages_[index].inputs) {
      if (link.stage == unlinked) continue;
      if (std::ranges::count(path_, link.stage) > 0) {
        report_cycle(link);
        link.stage = unlinked;
      } else {
        visit(link.stage);
      }
    }
    path_.pop_back();
    order_.push_back(index);
  }

  void reorder() {
    std::vector<std::size_t> place(order_.size());
    std::vector<PlannedStage> ordered;
    for (const std::size_t index : order_) {
      place[index] = ordered.size();
      for (Link& link : ordered.emplace_back(std::move(stages_[index])).inputs) {
        if (link.stage != unlinked) link.stage = place[link.stage];
      }
    }
    stages_ = std::move(ordered);
  }

 private:
  void link_options(PlannedStage& stage) {
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      const std::optional<Entry>& entry = stage.options[option].port;
      if (!entry) continue;
      Link& link = stage.inputs.emplace_back(find_output(*entry));
      link.option = option;
      link.column = entry->column;
      if (std::ranges::count(stage.info->inputs, Need::neighbours, &PortInfo::need) > 0) {
        problems_.add(entry->where,
                      stage.info->name +
                          " sets its margins from its options, so they cannot come from a port");
      }
    }
  }

  /// Returns the port that a `from` without a port's name means, or null if that is not clear.
  static const PortInfo* main_port(const std::vector<PortInfo>& ports) {
    const auto is_required = [](const PortInfo& port) { return port.need != Need::optional; };
    if (ports.size() == 1) return ports.data();
    return std::ranges::count_if(ports, is_required) == 1
               ? &*std::ranges::find_if(ports, is_required)
               : nullptr;
  }

  const PortInfo* input_port(const PlannedStage& stage, const Entry& entry) {
    const auto& ports = stage.info->inputs;
    const PortInfo* port = entry.name.empty() ? main_port(ports) : find_named(ports, entry.name);
    if (port != nullptr || !entry.text) return port;
    if (ports.empty()) {
      problems_.add(entry.where,
                    fmt::format("{} is a source, so it takes no \"from\"", stage.info->name));
    } else if (entry.name.empty()) {
      problems_.add(entry.where,
                    fmt::format("{} has several inputs; write from: {{{}: STAGE}}",
                                stage.info->name, fmt::join(names_of(ports), ": STAGE, ")));
    } else {
      problems_.add(entry.name_where,
                    unknown_name(stage.info->name + " input", entry.name, names_of(ports)));
    }
    return nullptr;
  }

  Link find_output(const Entry& entry) {
    const Location& where = entry.where;
    if (!entry.text) return {unlinked, 0, where};
    const std::string& text = *entry.text;
    const auto refuse = [&](const std::string& message) {
      problems_.add(where, message);
      return Link{unlinked, 0, where};
    };
    // The stages of an inner pipeline have dots in their names.
    const auto is_inner = [&](const PlannedStage& stage) {
      return stage.name.starts_with(text.substr(0, text.rfind('.') + 1));
    };
    const bool names_port =
        text.find('.') != std::string::npos && std::ranges::none_of(stages_, is_inner);
    const std::size_t dot = names_port ? text.rfind('.') : std::string::npos;
    const std::string name = text.substr(0, dot);
    const PlannedStage* producer = find_named(stages_, name);
    if (producer == nullptr) return refuse(unknown_name("stage", name, names_of(stages_)));
    if (producer->info == nullptr) return {unlinked, 0, where};
    const auto& ports = producer->info->outputs;
    if (ports.empty()) {
      return refuse(fmt::format("\"{}\" is a {}, which gives nothing", name, producer->info->name));
    }
    const PortInfo* output =
        dot == std::string::npos ? ports.data() : find_named(ports, text.substr(dot + 1));
    if (output == nullptr) {
      return refuse(
          unknown_name(producer->info->name + " output", text.substr(dot + 1), names_of(ports)));
    }
    return {static_cast<std::size_t>(producer - stages_.data()),
            static_cast<std::size_t>(output - ports.data()), where, text};
  }

  void report_cycle(const Link& link) {
    std::string cycle = stages_[link.stage].name;
    for (auto index = path_.rbegin(); index != path_.rend(); ++index) {
      cycle += " -> " + stages_[*index].name;
      if (*index == link.stage) break;
    }
    problems_.add(link.where, "these stages feed each other in a cycle: " + cycle);
  }

  std::vector<PlannedStage>& stages_;
  Problems& problems_;
  std::vector<bool> visited_;
  std::vector<std::size_t> path_;
  std::vector<std::size_t> order_;
};

}  // namespace

void wire_stages(Plan& plan, const Declaration& declared, Problems& problems) {
  Wiring wiring(plan.stages, problems);
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    wiring.link(plan.stages[i], declared.stages[i]);
  }
  for (std::size_t i = 0; i < plan.stages.size(); ++i) wiring.visit(i);
  wiring.reorder();
  resolve_types(plan, problems);
}

void resolve_types(Plan& plan, Problems& problems) {
  for (PlannedStage& stage : plan.stages) {
    if (stage.info == nullptr) continue;
    stage.outputs.clear();
    // An output that is like an input stays null while that input's type is unknown.
    for (const PortInfo& port : stage.info->outputs) {
      stage.outputs.push_back(port.like < 0 ? &port : nullptr);
    }
    for (Link& link : stage.inputs) {
      if (link.stage == unlinked) continue;
      const PortInfo& input = stage.port_of(link);
      link.port = suitable_output(plan.stages[link.stage], link, input);
      const PortInfo* given = plan.stages[link.stage].outputs[link.port];
      if (given == nullptr) continue;
      if (std::ranges::count(given->types, input.types.front()) == 0) {
        problems.add(link.where, type_mismatch(link.option ? "an option" : stage.info->name, input,
                                               link.text, *given));
      }
      for (std::size_t port = 0; port < stage.outputs.size() && !link.option; ++port) {
        if (std::cmp_equal(stage.info->outputs[port].like, link.input)) stage.outputs[port] = given;
      }
    }
    for (std::size_t port = 0; port < stage.outputs.size() && problems.empty(); ++port) {
      if (stage.outputs[port] == nullptr) stage.outputs[port] = &stage.info->outputs[port];
    }
  }
}

}  // namespace headrace
