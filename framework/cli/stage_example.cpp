#include "cli/stage_example.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "pipeline/option_value.hpp"
#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

std::string plugin_of(const StageInfo& stage) { return stage.name.substr(0, stage.name.find('.')); }
std::string short_name(const StageInfo& stage) {
  return stage.name.substr(stage.name.find('.') + 1);
}

bool is_data_file(const OptionSpec& option) {
  return option.kind == OptionKind::input_file && option.reads != python_family;
}

/// A source's first file is the one that it reads, even if a pipeline may leave that out.
bool is_needed(const OptionSpec& option, const StageInfo& stage) {
  return !option.fallback ||
         (stage.inputs.empty() && is_data_file(option) && &option == stage.options.data());
}

/// A stage with no input and no file has only the finished results to work on.
bool is_for_collect(const StageInfo& stage) {
  return stage.inputs.empty() && std::ranges::none_of(stage.options, is_data_file);
}

/// Returns whether the stage does its work with no option but the input file.
bool works_by_default(const StageInfo& stage) {
  return !is_for_collect(stage) && stage.bypassed_without.empty() &&
         std::ranges::all_of(stage.options, [](const OptionSpec& option) {
           return option.fallback || is_data_file(option);
         });
}

/// Returns the inputs that `check` wants to be fed.
std::vector<const PortInfo*> needed_inputs(const StageInfo& stage) {
  std::vector<const PortInfo*> ports;
  for (const PortInfo& port : stage.inputs) {
    if (port.need != Need::optional) ports.push_back(&port);
  }
  if (ports.empty() && !stage.inputs.empty()) ports.push_back(stage.inputs.data());
  return ports;
}

/// A producer is an output that gives some type.
struct Producer {
  const StageInfo* stage;
  std::size_t port;
  std::size_t steps;  ///< This many stages lead from the input file to the output.
};

using Producers = std::map<TypeId, Producer>;

/// Returns 0 if one of the stage's inputs has no producer.
std::size_t steps_through(const StageInfo& stage, const Producers& producers) {
  std::size_t steps = 1;
  for (const PortInfo* port : needed_inputs(stage)) {
    const auto found = producers.find(port->types.front());
    if (found == producers.end()) return 0;
    steps += found->second.steps;
  }
  return steps;
}

/// Finds the best producer of each type. A side output serves only for its own type. Of equally
/// short chains, the best ends in a first output, then in a stage of `plugin`, then in the stage
/// with the most outputs, and then in a result rather than in a type that some stage asks for.
Producers find_producers(const Catalog& catalog, const std::string& plugin) {
  std::set<TypeId> asked_for;
  for (const StageInfo* stage : catalog.stages()) {
    for (const PortInfo& port : stage->inputs) asked_for.insert(port.types.front());
  }
  const auto rank = [&](const Producer& producer) {
    const auto& outputs = producer.stage->outputs;
    return std::tuple(producer.steps, producer.port != 0, plugin_of(*producer.stage) != plugin,
                      -std::ssize(outputs),
                      asked_for.contains(outputs[producer.port].types.front()),
                      producer.stage->name);
  };
  Producers best;
  for (bool has_improved = true; std::exchange(has_improved, false);) {
    for (const StageInfo* stage : catalog.stages()) {
      const std::size_t steps = works_by_default(*stage) ? steps_through(*stage, best) : 0;
      for (std::size_t port = 0; steps > 0 && port < stage->outputs.size(); ++port) {
        const PortInfo& output = stage->outputs[port];
        if (output.like >= 0) continue;
        const Producer producer{stage, port, steps};
        for (const TypeId& type :
             std::span(output.types).first(port == 0 ? output.types.size() : 1)) {
          const auto [known, is_new] = best.emplace(type, producer);
          if (!is_new && rank(known->second) <= rank(producer)) continue;
          known->second = producer;
          has_improved = true;
        }
      }
    }
  }
  return best;
}

/// Quotes a text unless YAML would read it as it stands.
std::string yaml_of(const Value& value) {
  const std::string text = to_text(value);
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  const bool is_text = std::holds_alternative<std::string>(value);
  const bool is_word = std::isalpha(static_cast<unsigned char>(text[0])) != 0;
  return !is_text || (is_word && std::ranges::all_of(text, is_plain)) ? text : Json(text).dump();
}

class ExampleWriter {
 public:
  ExampleWriter(const StageInfo& subject, const Catalog& catalog)
      : subject_(subject), producers_(find_producers(catalog, plugin_of(subject))) {}

  std::string write() {
    add(subject_, "input");
    const std::string params =
        fmt::format("params: {{{}: null}}\n", fmt::join(params_, ": null, "));
    const char* heading = is_for_collect(subject_)
                              ? "stages:\n  each_input: {use: PIPELINE}\ncollect:\n"
                              : "stages:\n";
    return (params_.empty() ? "" : params) + heading + lines_;
  }

 private:
  /// Adds a stage after those that feed it, and returns its name. The param `file` names the file
  /// that they read.
  std::string add(const StageInfo& stage, const std::string& file) {
    const auto [known, is_new] = names_.emplace(std::pair(&stage, file), "");
    if (!is_new) return known->second;
    const std::string from = from_of(stage, file);
    std::string name = (file == "input" ? "" : file + "_") + short_name(stage);
    while (!taken_.insert(name).second) name = fmt::format("{}_{}", plugin_of(stage), name);
    lines_ += fmt::format("  {}: {{use: {}{}{}}}\n", name, stage.name, from, with_of(stage, file));
    return known->second = name;
  }

  /// Returns whether the stages that lead to a type include `source`.
  bool comes_from(const TypeId& type, const StageInfo* source) const {
    const auto found = producers_.find(type);
    if (found == producers_.end()) return false;
    return found->second.stage == source ||
           std::ranges::any_of(needed_inputs(*found->second.stage), [&](const PortInfo* port) {
             return comes_from(port->types.front(), source);
           });
  }

  /// Returns whether a source's bulky rows would have to wait for another input that is made from
  /// them, which `check` refuses.
  bool would_wait(const PortInfo& port, const std::vector<const PortInfo*>& ports) const {
    const auto found = producers_.find(port.types.front());
    if (found == producers_.end() || found->second.steps > 1) return false;
    return port.weight == Weight::bulky && std::ranges::any_of(ports, [&](const PortInfo* other) {
             return other->types != port.types &&
                    comes_from(other->types.front(), found->second.stage);
           });
  }

  /// An input reads a file of its own if it is the second of its type, or if it would wait.
  std::string from_of(const StageInfo& stage, const std::string& file) {
    const std::vector<const PortInfo*> ports = needed_inputs(stage);
    std::set<TypeId> types;
    std::vector<std::string> links;
    for (const PortInfo* port : ports) {
      const TypeId& type = port->types.front();
      const bool has_own_file = !types.insert(type).second || would_wait(*port, ports);
      std::string link = output_of(type, has_own_file ? port->name : file);
      if (port->is_list) link = fmt::format("[{}]", link);
      if (ports.size() == 1) return ", from: " + link;
      links.push_back(fmt::format("{}: {}", port->name, link));
    }
    return links.empty() ? "" : fmt::format(", from: {{{}}}", fmt::join(links, ", "));
  }

  std::string output_of(const TypeId& type, const std::string& file) {
    const auto found = producers_.find(type);
    if (found == producers_.end()) return "STAGE";
    const auto [stage, port, steps] = found->second;
    return add(*stage, file) + (port == 0 ? "" : "." + stage->outputs[port].name);
  }

  /// Gives the options that the stage needs. The subject also shows the first of its others.
  std::string with_of(const StageInfo& stage, const std::string& file) {
    bool shows_another = &stage == &subject_;
    std::vector<std::string> options;
    for (const OptionSpec& option : stage.options) {
      const bool needed = is_needed(option, stage);
      if (!needed && !std::exchange(shows_another, false)) continue;
      const bool has_default = option.fallback.value_or("") != Value("");
      const std::string param = needed && is_data_file(option) ? file : option.name;
      options.push_back(fmt::format("{}: {}", option.name,
                                    has_default ? yaml_of(*option.fallback) : "$" + param));
      if (!has_default && param != "input") params_.insert(param);
    }
    return options.empty() ? "" : fmt::format(", with: {{{}}}", fmt::join(options, ", "));
  }

  const StageInfo& subject_;
  const Producers producers_;
  std::map<std::pair<const StageInfo*, std::string>, std::string> names_;
  std::set<std::string> taken_;
  std::set<std::string> params_;
  std::string lines_;
};

}  // namespace

std::string example_pipeline(const StageInfo& stage, const Catalog& catalog) {
  return ExampleWriter(stage, catalog).write();
}

}  // namespace headrace
