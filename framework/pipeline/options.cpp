#include "pipeline/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "pipeline/option_value.hpp"
#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// A value as typed, and the folder where it starts if it turns out to be a relative path.
struct Typed {
  std::string text;
  Location where;
  fs::path base;
};

Typed typed_in(const Entry& entry) {
  const std::string text = entry.text.value_or("");
  return {text.starts_with("$$") ? text.substr(1) : text, entry.where,
          fs::path(entry.where.source).parent_path()};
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
      const OptionSpec flag{"when", "", OptionKind::flag, false, {}, ""};
      stage.wanted = value_of(flag, entry).value == Value(true) && stage.wanted;
    }
    for (const OptionSpec& spec : stage.info->options) {
      stage.options.push_back(option(stage, spec, find_named(declared.with, spec.name)));
    }
    if (stage.wanted) claim_files(stage);
  }

  void refuse_unused() {
    if (std::ranges::count(plan_.stages, nullptr, &PlannedStage::info) > 0) return;
    for (const auto& [name, where] : unused_) {
      problems_.add(where, fmt::format("no option takes ${}, so this would do nothing", name));
    }
  }

 private:
  std::vector<std::string> settable() const {
    std::vector<std::string> names = names_of(plan_.params);
    for (const PlannedStage& stage : plan_.stages) {
      if (stage.info == nullptr) continue;
      for (const OptionSpec& spec : stage.info->options) {
        names.push_back(stage.name + "." + spec.name);
      }
    }
    return names;
  }

  static PlannedOption fallback(const OptionSpec& spec) {
    return {spec.fallback.value_or(""), false, ""};
  }

  PlannedOption option(const PlannedStage& stage, const OptionSpec& spec, const Entry* entry) {
    const auto set = set_.find(stage.name + "." + spec.name);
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
    if (!spec.fallback) plan_.unset.push_back(unset);
    return fallback(spec);
  }

  /// Through params, from the inside out. Nothing, if none of them has a value: `unset` then names
  /// the outermost.
  std::optional<PlannedOption> follow(const OptionSpec& spec, const Entry& entry,
                                      std::string& unset) {
    if (!entry.text) return fallback(spec);
    const std::optional<std::string> name = entry.param();
    if (!name) return parse(spec, typed_in(entry));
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
      found = parse(spec, typed_in(*param->fallback));
    }
    if (found) plan_.params[param - params_.data()].value = found->value;
    return found;
  }

  PlannedOption parse(const OptionSpec& spec, const Typed& typed) {
    try {
      return {parse_option(spec, typed.text), false, typed.base};
    } catch (const Error& error) {
      problems_.add(typed.where, error.what());
      return {"", false, ""};
    }
  }

  void claim_files(const PlannedStage& stage) {
    std::map<std::string, std::string> files;
    for (std::size_t i = 0; i < stage.options.size(); ++i) {
      const OptionSpec& spec = stage.info->options[i];
      const std::string file = to_text(stage.options[i].value);
      if (spec.kind != OptionKind::result_file || file.empty()) continue;
      files.erase(spec.overrides);
      files[spec.name] = file;
    }
    for (const auto& [option, file] : files) claim_file(stage, file);
  }

  void claim_file(const PlannedStage& stage, const std::string& file) {
    // With a slash after each, a file also clashes with a folder of its name.
    const std::string own = file + "/";
    for (const auto& [other, writer] : writers_) {
      if (!own.starts_with(other) && !other.starts_with(own)) continue;
      const std::string shared = own.substr(0, std::min(own.size(), other.size()) - 1);
      return problems_.add(stage.where, fmt::format(R"("{}" and "{}" would both write {})", writer,
                                                    stage.name, shared));
    }
    writers_.emplace(own, stage.name);
  }

  Plan& plan_;
  const std::vector<DeclaredParam>& params_;
  Problems& problems_;
  std::map<std::string, Typed> set_;        ///< By param name, or by stage.option.
  std::map<std::string, Location> unused_;  ///< Params from `--set`.
  std::map<std::string, std::string> writers_;
  std::vector<const DeclaredParam*> followed_;  ///< On the way to the value at hand.
};

/// Replaces the placeholders in one pass, so that braces in the input's own name stay as they are.
std::string expanded(std::string_view pattern,
                     const std::map<std::string_view, std::string>& placeholders) {
  std::string text;
  while (!pattern.empty()) {
    const auto found = placeholders.find(pattern.substr(0, pattern.find('}') + 1));
    text += found != placeholders.end() ? std::string_view(found->second) : pattern.substr(0, 1);
    pattern.remove_prefix(found != placeholders.end() ? found->first.size() : 1);
  }
  return text;
}

/// The stem is shortened where a part of the path would be too long with it.
std::string result_name(const fs::path& pattern, const std::string& stem) {
  fs::path name;
  for (const std::string part : pattern) {
    const std::size_t fixed = expanded(part, {{"{stem}", ""}}).size();
    const std::size_t stems = max<std::size_t>(expanded(part, {{"{stem}", "s"}}).size() - fixed, 1);
    const std::size_t room = (most_name_bytes - min(fixed, most_name_bytes)) / stems;
    name /= expanded(part, {{"{stem}", shortened(stem, room)}});
  }
  return name;
}

}  // namespace

void resolve_options(Plan& plan, const Declaration& declared,
                     const std::vector<std::string>& settings, Problems& problems) {
  Resolver resolver(plan, declared.params, problems);
  for (const std::string& setting : settings) resolver.set(setting);
  for (std::size_t i = 0; i < plan.stages.size(); ++i) {
    if (plan.stages[i].info != nullptr) resolver.resolve(plan.stages[i], declared.stages[i]);
  }
  resolver.refuse_unused();
}

bool reads_only_other_files(const Plan& plan) {
  bool reads = false;
  for (const PlannedStage& stage : plan.stages) {
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      if (stage.info->options[option].kind != OptionKind::input_file) continue;
      if (stage.options[option].value == Value("")) continue;
      if (value_for(stage, option, "/a/a") != value_for(stage, option, "/b/b")) return false;
      reads = true;
    }
  }
  return reads;
}

Value value_for(const PlannedStage& stage, std::size_t option, const fs::path& input,
                const std::string& stem) {
  const PlannedOption& planned = stage.options[option];
  const OptionKind kind = stage.info->options[option].kind;
  const bool is_file = kind == OptionKind::input_file || kind == OptionKind::result_file;
  if (!is_file || planned.value == Value("")) return planned.value;
  if (planned.is_input) return input.string();
  const auto& pattern = std::get<std::string>(planned.value);
  const fs::path first = input.c_str();  // An input of several files has zero bytes between them.
  if (kind == OptionKind::result_file) {
    // The name goes into run.json, which holds only UTF-8.
    return result_name(pattern,
                       as_utf8(!stem.empty() ? stem : (first.empty() ? "result" : stem_of(first))));
  }
  const fs::path folder = first.empty() ? fs::current_path() : fs::absolute(first).parent_path();
  return (planned.base / expanded(pattern, {{"{dir}", folder}, {"{stem}", stem_of(first)}}))
      .string();
}

}  // namespace headrace
