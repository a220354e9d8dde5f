#include "pipeline/nesting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_stages = 500;
constexpr std::size_t most_depth = 8;

/// Turns `$name` into `$parent.name`, where `prefix` is "parent.".
void qualify_param(Entry& entry, const std::string& prefix) {
  if (entry.param() && entry.param() != "input") entry.text->insert(1, prefix);
}

/// Returns the names of the inputs that an outer pipeline must feed, which are written `from:
/// $name`.
std::vector<std::string> open_inputs(const Declaration& inner) {
  std::vector<std::string> names;
  for (const DeclaredStage& stage : inner.stages) {
    for (const Entry& link : stage.from) {
      const auto name = link.param();
      if (name && std::ranges::count(names, *name) == 0) names.push_back(*name);
    }
  }
  return names;
}

/// Returns the inner stage that an entry `stage.option` of `with` refers to, or null.
DeclaredStage* target_stage_of(const Entry& entry, Declaration& inner) {
  const std::size_t dot = entry.name.rfind('.');
  return dot != std::string::npos ? find_named(inner.stages, entry.name.substr(0, dot)) : nullptr;
}

class Flattener {
 public:
  Flattener(const Catalog& catalog, Problems& problems) : catalog_(catalog), problems_(problems) {}

  Declaration flatten(Declaration outer, const fs::path& file) {
    std::error_code error;
    open_files_.push_back(fs::weakly_canonical(file, error));

    for (DeclaredStage& stage : std::exchange(outer.stages, {})) {
      if (++stages_ > most_stages) {
        problems_.stop(stage.where, fmt::format("a pipeline has at most {} stages", most_stages));
      }
      if (const auto used = pipeline_of(stage.use, file)) {
        add_inner(outer, stage, flatten(read(*used, stage.use.where), *used));
      } else {
        const StageInfo* info = catalog_.find_stage(stage.use.text.value_or(""));
        if (info == nullptr || !info->outputs.empty()) outer.output_stages[""] = stage.name;
        outer.stages.push_back(std::move(stage));
      }
    }
    open_files_.pop_back();
    outer.user_texts = user_texts_;
    return outer;
  }

 private:
  std::optional<fs::path> pipeline_of(const Entry& use, const fs::path& file) const {
    const std::string name = use.text.value_or("");
    if (catalog_.pipelines().contains(name)) return catalog_.pipelines().at(name);
    if (extension_of(name) != ".yaml" && extension_of(name) != ".yml") return std::nullopt;
    return (file.parent_path() / name).lexically_normal();
  }

  Declaration read(const fs::path& file, const Location& where) {
    std::error_code error;
    if (!fs::is_regular_file(file, error)) {
      problems_.stop(where, fmt::format("there is no pipeline file {}", file.string()));
    }
    if (std::ranges::count(open_files_, fs::weakly_canonical(file, error)) > 0) {
      problems_.stop(where, fmt::format("{} would be inside itself", file.string()));
    }
    if (open_files_.size() == most_depth) {
      problems_.stop(where, fmt::format("pipelines are nested at most {} deep", most_depth));
    }
    const std::string text = read_pipeline_file(file);
    if (!catalog_.is_installed(file)) user_texts_ += text + '\0';
    return parse_declaration(text, file, problems_);
  }

  void add_inner(Declaration& outer, const DeclaredStage& parent, Declaration inner) {
    const std::string prefix = parent.name + ".";
    const auto feeds = match_inputs(parent, open_inputs(inner));
    for (DeclaredStage& stage : inner.stages) {
      for (Entry& entry : stage.with) qualify_param(entry, prefix);
    }
    for (Entry entry : parent.with) {
      DeclaredStage* stage = target_stage_of(entry, inner);
      if (stage == nullptr) continue;
      entry.name.erase(0, stage->name.size() + 1);
      stage->with.insert(stage->with.begin(), std::move(entry));  // The first entry wins.
    }
    add_params(outer, parent, inner);
    for (DeclaredStage& stage : inner.stages) {
      stage.name.insert(0, prefix);
      for (Entry& entry : stage.when) qualify_param(entry, prefix);
      stage.when.insert(stage.when.end(), parent.when.begin(), parent.when.end());
      for (Entry& link : stage.from) {
        if (const auto input = link.param()) {
          link.text = feeds.at(*input).text;
          link.where = feeds.at(*input).where;
        } else if (link.text) {
          link.text->insert(0, prefix);
        }
      }
      const StageInfo* info = catalog_.find_stage(stage.use.text.value_or(""));
      const bool has_one_device = info != nullptr && info->devices.size() == 1;
      if (!stage.device.text && !has_one_device) stage.device = parent.device;
      outer.stages.push_back(std::move(stage));
    }
    for (const auto& [name, producer] : inner.output_stages) {
      outer.output_stages[name.empty() ? parent.name : prefix + name] = prefix + producer;
      if (name.empty()) outer.output_stages[""] = prefix + producer;
    }
  }

  /// An inner param that `with` does not set takes the value of the outer param of the same name.
  void add_params(Declaration& outer, const DeclaredStage& parent, Declaration& inner) {
    std::vector<DeclaredParam>& params = inner.params;
    for (const Entry& entry : parent.with) {
      if (find_named(params, entry.name) != nullptr || target_stage_of(entry, inner) != nullptr) {
        continue;
      }
      problems_.add(entry.name_where, unknown_name(parent.use.text.value_or("") + " param",
                                                   entry.name, names_of(params)));
    }
    for (DeclaredParam& param : params) {
      if (param.argument) qualify_param(*param.argument, parent.name + ".");
      if (const Entry* given = find_named(parent.with, param.name)) {
        param.argument = *given;
      } else if (!param.argument) {
        if (find_named(outer.params, param.name) == nullptr) {
          outer.params.push_back({param.name, param.help, std::nullopt, std::nullopt});
        }
        param.argument = {param.name, parent.where, "$" + param.name, parent.where};
      }
      param.name.insert(0, parent.name + ".");
      outer.params.push_back(std::move(param));
    }
  }

  /// An input that nothing feeds gets an entry with no text.
  std::map<std::string, Entry> match_inputs(const DeclaredStage& parent,
                                            const std::vector<std::string>& inputs) {
    const std::string pipeline = parent.use.text.value_or("");
    std::map<std::string, Entry> feeds;
    for (const Entry& entry : parent.from) {
      if (inputs.empty()) {
        problems_.add(entry.where,
                      fmt::format("{} has no inputs, so it takes no \"from\"", pipeline));
      } else if (entry.name.empty() && inputs.size() > 1) {
        problems_.add(entry.where, fmt::format("{} has several inputs; write from: {{{}: STAGE}}",
                                               pipeline, fmt::join(inputs, ": STAGE, ")));
      } else if (!entry.name.empty() && std::ranges::count(inputs, entry.name) == 0) {
        problems_.add(entry.name_where, unknown_name(pipeline + " input", entry.name, inputs));
      } else {
        feeds[entry.name.empty() ? inputs.front() : entry.name] = entry;
      }
    }
    for (const std::string& name : inputs) {
      if (!feeds.try_emplace(name).second) continue;
      problems_.add(parent.where,
                    fmt::format(R"(nothing feeds the input "{}" of {}; name a stage in "from:")",
                                name, pipeline));
    }
    return feeds;
  }

  const Catalog& catalog_;
  Problems& problems_;
  std::vector<fs::path> open_files_;
  std::string user_texts_;
  std::size_t stages_ = 0;
};

}  // namespace

Declaration flatten(Declaration outer, const fs::path& file, const Catalog& catalog,
                    Problems& problems) {
  Declaration declared = Flattener(catalog, problems).flatten(std::move(outer), file);
  for (DeclaredStage& stage : declared.stages) {
    for (Entry& link : stage.from) {
      const std::string name = link.text.value_or("");
      if (link.param()) {
        problems.add(link.where, name + " is an input, which only an outer pipeline can feed");
        link.text.reset();
      } else if (!name.empty() && declared.output_stages.contains(name)) {
        link.text = declared.output_stages.at(name);
      }
    }
  }
  return declared;
}

}  // namespace headrace
