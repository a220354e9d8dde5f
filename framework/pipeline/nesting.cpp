#include "pipeline/nesting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_stages = 500;
constexpr std::size_t most_depth = 8;

/// Moves `$name` into the namespace of the stage that holds it.
void qualify_param(Entry& entry, const std::string& prefix) {
  if (entry.param() && entry.param() != "input") entry.text->insert(1, prefix);
}

/// The links that a pipeline leaves to its user, as `from: $name`.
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

/// The inner stage that an entry `stage.option` of `with` is meant for.
DeclaredStage* holder_of(const Entry& entry, Declaration& inner) {
  const std::size_t dot = entry.name.rfind('.');
  return dot != std::string::npos ? find_named(inner.stages, entry.name.substr(0, dot)) : nullptr;
}

class Nester {
 public:
  Nester(const Catalog& catalog, Problems& problems) : catalog_(catalog), problems_(problems) {}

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
        if (info == nullptr || !info->outputs.empty()) outer.givers[""] = stage.name;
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

  void add_inner(Declaration& outer, const DeclaredStage& holder, Declaration inner) {
    const std::string prefix = holder.name + ".";
    const auto feeds = match_inputs(holder, open_inputs(inner));
    for (DeclaredStage& stage : inner.stages) {
      for (Entry& entry : stage.with) qualify_param(entry, prefix);
    }
    for (Entry entry : holder.with) {
      DeclaredStage* stage = holder_of(entry, inner);
      if (stage == nullptr) continue;
      entry.name.erase(0, stage->name.size() + 1);
      stage->with.insert(stage->with.begin(), std::move(entry));  // The first of a name counts.
    }
    add_params(outer, holder, inner);
    for (DeclaredStage& stage : inner.stages) {
      stage.name.insert(0, prefix);
      for (Entry& entry : stage.when) qualify_param(entry, prefix);
      stage.when.insert(stage.when.end(), holder.when.begin(), holder.when.end());
      for (Entry& link : stage.from) {
        if (const auto input = link.param()) {
          link.text = feeds.at(*input).text;
          link.where = feeds.at(*input).where;
        } else if (link.text) {
          link.text->insert(0, prefix);
        }
      }
      const StageInfo* info = catalog_.find_stage(stage.use.text.value_or(""));
      const bool is_bound = info != nullptr && info->devices.size() == 1;
      if (!stage.device.text && !is_bound) stage.device = holder.device;
      outer.stages.push_back(std::move(stage));
    }
    for (const auto& [name, giver] : inner.givers) {
      outer.givers[name.empty() ? holder.name : prefix + name] = prefix + giver;
      if (name.empty()) outer.givers[""] = prefix + giver;
    }
  }

  /// A param that `with` leaves out follows the outer pipeline's of the same name.
  void add_params(Declaration& outer, const DeclaredStage& holder, Declaration& inner) {
    std::vector<DeclaredParam>& params = inner.params;
    for (const Entry& entry : holder.with) {
      if (find_named(params, entry.name) != nullptr || holder_of(entry, inner) != nullptr) continue;
      problems_.add(entry.name_where, unknown_name(holder.use.text.value_or("") + " param",
                                                   entry.name, names_of(params)));
    }
    for (DeclaredParam& param : params) {
      if (param.argument) qualify_param(*param.argument, holder.name + ".");
      if (const Entry* given = find_named(holder.with, param.name)) {
        param.argument = *given;
      } else if (!param.argument) {
        if (find_named(outer.params, param.name) == nullptr) {
          outer.params.push_back({param.name, param.help, std::nullopt, std::nullopt});
        }
        param.argument = {param.name, holder.where, "$" + param.name, holder.where};
      }
      param.name.insert(0, holder.name + ".");
      outer.params.push_back(std::move(param));
    }
  }

  /// An input that nothing feeds gets an entry with no text.
  std::map<std::string, Entry> match_inputs(const DeclaredStage& holder,
                                            const std::vector<std::string>& inputs) {
    const std::string pipeline = holder.use.text.value_or("");
    std::map<std::string, Entry> feeds;
    for (const Entry& entry : holder.from) {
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
      problems_.add(holder.where,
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
  Declaration declared = Nester(catalog, problems).flatten(std::move(outer), file);
  for (DeclaredStage& stage : declared.stages) {
    for (Entry& link : stage.from) {
      const std::string name = link.text.value_or("");
      if (link.param()) {
        problems.add(link.where, name + " is an input, which only an outer pipeline can feed");
        link.text.reset();
      } else if (!name.empty() && declared.givers.contains(name)) {
        link.text = declared.givers.at(name);
      }
    }
  }
  return declared;
}

}  // namespace headrace
