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

constexpr std::size_t unlinked = std::numeric_limits<std::size_t>::max();

bool has_optional(const std::vector<PortInfo>& ports) {
  return !ports.empty() && ports.back().need == Need::optional;
}

class Wiring {
 public:
  Wiring(std::vector<PlannedStage>& stages, Problems& problems)
      : stages_(stages), problems_(problems), visited_(stages.size()), flows_(stages.size()) {}

  void link(PlannedStage& stage, const DeclaredStage& declared) {
    if (stage.info == nullptr) return;
    const auto& ports = stage.info->inputs;
    stage.inputs.assign(ports.size(), {unlinked, 0, stage.where});
    std::vector<std::string> missing = names_of(ports);
    for (const Entry& entry : declared.from) {
      const PortInfo* port = input_port(stage, entry);
      if (port == nullptr) {
        missing.clear();  // The entry may have been meant for any of these ports.
        continue;
      }
      std::erase(missing, port->name);
      if (entry.text) {
        stage.inputs[port - ports.data()] = find_output(stage, *port, *entry.text, entry.where);
      }
    }
    if (has_optional(ports) && std::erase(missing, ports.back().name) > 0) stage.inputs.pop_back();
    for (const std::string& name : missing) {
      problems_.add(stage.where,
                    fmt::format(R"(nothing feeds the input "{}" of {}; name a stage in "from:")",
                                name, stage.info->name));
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
    trace_flow(index);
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
  /// Describes how data comes out of a port.
  struct Flow {
    bool single = false;
    bool late = false;  ///< Whether nothing comes until some stream has ended.
    std::set<std::size_t> sources;
  };

  const PortInfo* input_port(const PlannedStage& stage, const Entry& entry) {
    const auto& ports = stage.info->inputs;
    const PortInfo* port = entry.name.empty() && ports.size() == (has_optional(ports) ? 2 : 1)
                               ? ports.data()
                               : find_named(ports, entry.name);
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

  Link find_output(const PlannedStage& consumer, const PortInfo& input, const std::string& text,
                   const Location& where) {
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
    if (std::ranges::count(output->types, input.types.front()) == 0) {
      problems_.add(where, type_mismatch(consumer.info->name, input, text, *output));
    }
    return {static_cast<std::size_t>(producer - stages_.data()),
            static_cast<std::size_t>(output - ports.data()), where};
  }

  void report_cycle(const Link& link) {
    std::string cycle = stages_[link.stage].name;
    for (auto index = path_.rbegin(); index != path_.rend(); ++index) {
      cycle += " -> " + stages_[*index].name;
      if (*index == link.stage) break;
    }
    problems_.add(link.where, "these stages feed each other in a cycle: " + cycle);
  }

  Flow arriving(const Link& link) const {
    return link.stage == unlinked ? Flow() : flows_[link.stage][link.port];
  }

  void trace_flow(std::size_t index) {
    PlannedStage& stage = stages_[index];
    if (stage.info == nullptr) return;
    const auto streams = [](const PortInfo& port) { return port.gives == Gives::each_batch; };
    Flow joined{true, false, {}};
    if (stage.inputs.empty()) {
      joined = {std::ranges::none_of(stage.info->outputs, streams), false, {index}};
    }
    bool packs = false;
    for (std::size_t port = 0; port < stage.inputs.size(); ++port) {
      Flow flow = arriving(stage.inputs[port]);
      packs = packs || (!flow.single && stage.info->inputs[port].need == Need::whole_stream);
      joined.single = joined.single && flow.single;
      joined.late = joined.late || flow.late;
      joined.sources.merge(flow.sources);
    }
    packs = packs || (joined.late && !std::ranges::all_of(stage.inputs, [&](const Link& link) {
                        return can_wait(link);
                      }));
    joined.single = joined.single || packs;
    joined.late = packs || (joined.late && joined.single);
    for (Link& link : stage.inputs) plan_waiting(stage, link, packs);
    for (const PortInfo& output : stage.info->outputs) {
      Flow flow = joined;
      if (!streams(output) && !flow.single) flow.single = flow.late = true;
      stage.single_outputs.push_back(flow.single);
      flows_[index].push_back(std::move(flow));
    }
  }

  /// Returns whether a link can wait for the end of some stream at no cost: it is one value, or it
  /// is the only use of a source, which can then simply be held back.
  bool can_wait(const Link& link) const {
    if (link.stage == unlinked || arriving(link).single) return true;
    std::ptrdiff_t uses = 0;
    for (const PlannedStage& stage : stages_) {
      uses += std::ranges::count(stage.inputs, link.stage, &Link::stage);
    }
    return uses == 1 && stages_[link.stage].inputs.empty();
  }

  /// If a stage must wait for a stream's end and `can_wait` is false for one of its links, each of
  /// its streams is packed into one batch. Packed rows take a fraction of the memory of their
  /// batches.
  void plan_waiting(const PlannedStage& stage, Link& link, bool packs) {
    if (link.stage == unlinked) return;
    const Flow flow = arriving(link);
    link.gathered = packs && !flow.single;
    link.single = packs || flow.single;
    const PortInfo& output = stages_[link.stage].info->outputs[link.port];
    link.bulky = output.weight == Weight::bulky;
    if (link.gathered && link.bulky) {
      problems_.add(link.where,
                    fmt::format("\"{}\" would hold all the {} of \"{}\" in memory until the input "
                                "ends; reduce them to small rows first",
                                stage.name, output.type_name(), stages_[link.stage].name));
    }
    // Holding back a source that another input also needs could deadlock.
    const auto is_independent = [&](const Link& other) {
      return &other == &link ||
             std::ranges::none_of(arriving(other).sources, [&](std::size_t source) {
               return flow.sources.contains(source);
             });
    };
    link.holds_source = !link.single && stage.inputs.size() > 1 &&
                        std::ranges::all_of(stage.inputs, is_independent);
  }

  std::vector<PlannedStage>& stages_;
  Problems& problems_;
  std::vector<bool> visited_;
  std::vector<std::vector<Flow>> flows_;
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
}

}  // namespace headrace
