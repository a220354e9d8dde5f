#include "pipeline/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "pipeline/option_value.hpp"
#include "pipeline/repetition.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// Holds a value's unparsed text. If the value turns out to be a relative path, it starts at
/// `base`.
struct RawValue {
  std::string text;
  Location where;
  fs::path base;
  bool is_list = false;
};

RawValue raw_value_of(const Entry& entry) {
  const std::string text = entry.text.value_or("");
  return {text.starts_with("$$") ? text.substr(1) : text, entry.where,
          fs::path(entry.where.source).parent_path(), entry.is_list};
}

class Resolver {
 public:
  Resolver(Plan& plan, const std::vector<DeclaredParam>& params, Problems& problems)
      : plan_(plan), params_(params), problems_(problems) {
    for (const DeclaredParam& param : params) {
      std::optional<Value> value;
      if (param.fallback) value = param.fallback->text;
      plan_.params.push_back({param.name, param.help, value});
    }
  }

  void set(const std::string& setting) {
    const Location where{"--set " + setting};
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) return problems_.add(where, "write NAME=VALUE");
    const std::string name = setting.substr(0, equals);
    const std::vector<std::string> known = settable();
    const PlannedStage* stage = find_named(plan_.stages, name.substr(0, name.rfind('.')));
    if (std::ranges::count(known, name) > 0) {
      set_[name] = {setting.substr(equals + 1), where, ""};
      if (find_named(plan_.params, name) != nullptr) unused_[name] = where;
    } else if (stage == nullptr || stage->info != nullptr) {
      problems_.add(where, unknown_name("param or option", name, known));
    }
  }

  void resolve(PlannedStage& stage, const DeclaredStage& declared) {
    for (const Entry& entry : declared.with) {
      if (find_named(stage.info->options, entry.name) == nullptr) {
        problems_.add(entry.name_where, unknown_name(stage.info->name + " option", entry.name,
                                                     names_of(stage.info->options)));
      }
    }
    for (const Entry& entry : declared.when) {
      stage.wanted = holds("when", entry) && stage.wanted;
    }
    for (const Entry& entry : declared.unless) {
      const PlannedOption text = value_of({"unless", "", OptionKind::text, "", {}, ""}, entry);
      stage.is_superseded = stage.is_superseded || text.value != Value("") || text.port;
    }
    for (const Entry& entry : declared.bypass) {
      stage.is_bypassed = holds("bypass", entry) || stage.is_bypassed;
    }
    for (const OptionSpec& spec : stage.info->options) {
      stage.options.push_back(option(stage, spec, find_named(declared.with, spec.name)));
    }
    if (const OptionSpec* spec = find_named(stage.info->options, stage.info->bypassed_without)) {
      const PlannedOption& option = stage.options[spec - stage.info->options.data()];
      stage.is_bypassed = stage.is_bypassed || (option.value == Value("") && !option.port);
    }
    if (stage.collects && std::ranges::any_of(stage.options, &PlannedOption::is_input)) {
      problems_.add(stage.where, "a stage under \"collect\" has no $input");
    }
  }

  void note_used(const std::string& name) {
    PlannedParam* param = find_named(plan_.params, name);
    if (unused_.erase(name) > 0 && param != nullptr) param->value = set_.at(name).text;
  }

  void refuse_unused() {
    if (std::ranges::count(plan_.stages, nullptr, &PlannedStage::info) > 0) return;
    for (const auto& [name, where] : unused_) {
      problems_.add(where, fmt::format("no option takes ${}, so this would do nothing", name));
    }
  }

 private:
  /// A condition is a flag or a param, and "not " may come before it.
  bool holds(const char* key, Entry entry) {
    const bool is_negated = entry.text && entry.text->starts_with("not ");
    if (is_negated) entry.text = entry.text.value_or("").substr(4);
    const PlannedOption flag = value_of({key, "", OptionKind::flag, false, {}, ""}, entry);
    if (flag.port) problems_.add(entry.where, fmt::format("\"{}\" cannot come from a port", key));
    return (flag.value == Value(true)) != is_negated;
  }

  std::vector<std::string> settable() const {
    std::vector<std::string> names = names_of(plan_.params);
    for (const PlannedStage& stage : plan_.stages) {
      if (stage.info == nullptr) continue;
      for (const OptionSpec& spec : stage.info->options) {
        names.push_back(stage.name + "." + spec.name);
        const std::string all_copies = without_indices(names.back());
        if (all_copies != names.back() && std::ranges::count(names, all_copies) == 0) {
          names.push_back(all_copies);
        }
      }
    }
    return names;
  }

  static PlannedOption fallback(const OptionSpec& spec) {
    return {spec.fallback.value_or(""), false, ""};
  }

  PlannedOption option(const PlannedStage& stage, const OptionSpec& spec, const Entry* entry) {
    auto set = set_.find(stage.name + "." + spec.name);
    if (set == set_.end()) set = set_.find(without_indices(stage.name) + "." + spec.name);
    if (set != set_.end()) return parse(spec, set->second);
    if (entry == nullptr && !spec.fallback) {
      problems_.add(stage.where,
                    fmt::format("{} needs the option \"{}\"{}", stage.info->name, spec.name,
                                spec.kind == OptionKind::input_file
                                    ? fmt::format("; add with: {{{}: $input}}", spec.name)
                                    : ""));
    }
    return entry != nullptr ? value_of(spec, *entry) : fallback(spec);
  }

  PlannedOption value_of(const OptionSpec& spec, const Entry& entry) {
    std::string unset;
    if (const auto found = follow(spec, entry, unset)) return *found;
    PlannedOption option = fallback(spec);
    if (!spec.fallback) option.unset_param = unset;
    return option;
  }

  /// Follows `$name` from inner params to outer ones until it finds a value. If none has one, it
  /// returns nothing, and `unset` names the outermost param.
  std::optional<PlannedOption> follow(const OptionSpec& spec, const Entry& entry,
                                      std::string& unset) {
    if (!entry.text) return fallback(spec);
    if (entry.is_link) return from_port(spec, entry);
    const std::optional<std::string> name = entry.is_list ? std::nullopt : entry.param();
    if (!name) return parse(spec, raw_value_of(entry));
    if (name == "input") {
      if (spec.kind == OptionKind::input_file) return PlannedOption{"$input", true, ""};
      problems_.add(entry.where,
                    fmt::format("\"{}\" takes {}, not $input", spec.name, accepted_values(spec)));
      return fallback(spec);
    }
    const DeclaredParam* param = find_named(params_, *name);
    if (param == nullptr) {
      std::vector<std::string> known = names_of(params_);
      known.emplace_back("input");
      problems_.add(entry.where, unknown_name("param", *name, known));
      return fallback(spec);
    }
    if (std::ranges::count(followed_, param) > 0) {
      problems_.stop(entry.where, fmt::format("${} takes its value from itself", *name));
    }
    unset = *name;
    unused_.erase(*name);
    std::optional<PlannedOption> found;
    if (set_.contains(*name)) found = parse(spec, set_.at(*name));
    followed_.push_back(param);
    if (!found && param->argument) found = follow(spec, *param->argument, unset);
    followed_.pop_back();
    if (!found && param->fallback && param->fallback->text) {
      found = parse(spec, raw_value_of(*param->fallback));
    }
    if (found) plan_.params[param - params_.data()].value = found->value;
    return found;
  }

  PlannedOption from_port(const OptionSpec& spec, const Entry& entry) {
    PlannedOption option = fallback(spec);
    if (spec.kind == OptionKind::input_file || spec.kind == OptionKind::result_file) {
      problems_.add(entry.where,
                    fmt::format("\"{}\" names a file, so it cannot come from a port", spec.name));
    } else {
      option.port = entry;
    }
    return option;
  }

  PlannedOption parse(const OptionSpec& spec, const RawValue& raw) {
    try {
      // An option with a pattern, such as X,Y,WIDTH,HEIGHT, says itself how many items it takes.
      if (raw.is_list && !spec.is_list && spec.kind != OptionKind::triple &&
          spec.limits.pattern.empty()) {
        throw Error(fmt::format("\"{}\" needs one value", spec.name));
      }
      return {parse_option(spec, raw.text), false, raw.base};
    } catch (const Error& error) {
      problems_.add(raw.where, error.what());
      return {"", false, ""};
    }
  }

  Plan& plan_;
  const std::vector<DeclaredParam>& params_;
  Problems& problems_;
  std::map<std::string, RawValue> set_;     ///< The `--set` values, by param or stage.option.
  std::map<std::string, Location> unused_;  ///< The params of `--set` that no option has used yet.
  std::vector<const DeclaredParam*>
      followed_;  ///< The chain that `follow` is in, to detect cycles.
};

}  // namespace

void resolve_options(Plan& plan, const Declaration& declared,
                     const std::vector<std::string>& settings, Problems& problems) {
  Resolver resolver(plan, declared.params, problems);
  for (const std::string& setting : settings) resolver.set(setting);
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    if (plan.stages[i].info != nullptr) resolver.resolve(plan.stages[i], declared.stages[i]);
  }
  for (const std::string& name : declared.list_params) resolver.note_used(name);
  resolver.refuse_unused();
}

}  // namespace headrace
