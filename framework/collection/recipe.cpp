#include "collection/recipe.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <headrace/random_file.hpp>

#include "collection/files.hpp"
#include "pipeline/option_value.hpp"
#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// So that a path which is not UTF-8 equals its stored self.
std::string stored_path(const fs::path& path) { return as_utf8(fs::canonical(path)); }

/// The size and the time. Names the file in errors unless it is the input, which the caller names.
FileRead glance_at(const fs::path& file, bool is_input) {
  const auto refuse = [&](const std::string& cause) {
    return Error(is_input ? cause : fmt::format("{}: {}", file.string(), cause));
  };
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) {
    throw refuse(errno == ENOENT ? "no such file" : std::generic_category().message(errno));
  }
  if (!S_ISREG(status.st_mode)) throw refuse("not a regular file");
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<std::int64_t>(1'000'000'000ULL * time.tv_sec + time.tv_nsec);
  };
  return {"", static_cast<std::uint64_t>(status.st_size), nanoseconds(status.st_mtim), "",
          fmt::format("{}:{}", status.st_ino, nanoseconds(status.st_ctim))};
}

/// Adds an entry for each file or group. Without `stored` it opens nothing.
class Reads {
 public:
  explicit Reads(const Recipe* stored) : stored_(stored) {}

  void add(const fs::path& file, bool is_input) {
    FileRead read = glance_at(file, is_input);
    if (!recall(read)) {
      read.path = stored_path(file);
      read.ends = checksum_of_ends(file, read.size);
    }
    all.push_back(std::move(read));
  }

  /// One entry, under the folder's path, since a reel may be 100,000 files.
  void add_group(const std::vector<fs::path>& files) {
    FileRead read;
    std::string listing;
    for (const fs::path& file : files) {
      const FileRead part = glance_at(file, false);
      read.size += part.size;
      read.modified_ns = max(read.modified_ns, part.modified_ns);
      listing += fmt::format("/{} {} {}", file.filename().string(), part.size, part.modified_ns);
    }
    const FileRead first = glance_at(files.front(), false);
    read.stamp = checksum_of_text(first.stamp + listing);
    if (!recall(read)) {
      read.path = stored_path(fs::absolute(files.front()).parent_path());
      read.ends = checksum_of_text(checksum_of_ends(files.front(), first.size) + listing);
    }
    all.push_back(std::move(read));
  }

  std::vector<FileRead> all;

 private:
  /// Returns whether there is no need to open the file.
  bool recall(FileRead& read) const {
    if (stored_ == nullptr) return true;
    if (all.size() >= stored_->reads.size()) return false;
    const FileRead& then = stored_->reads[all.size()];
    if (then.stamp != read.stamp || then.size != read.size ||
        then.modified_ns != read.modified_ns) {
      return false;
    }
    read = then;
    return true;
  }

  const Recipe* stored_;
};

/// Paths are left out, since files count by their content. So are options at their defaults, or a
/// release that adds an option would put every stored result at odds with its own command.
Json resolved_stages(const Plan& plan) {
  Json stages = Json::object();
  for (const PlannedStage& stage : plan.stages) {
    Json& entry = stages[stage.name] = {{"use", stage.info->name}};
    for (std::size_t port = 0; port < stage.inputs.size(); ++port) {
      const PlannedStage& giver = plan.stages[stage.inputs[port].stage];
      entry["from"][stage.info->inputs[port].name] =
          giver.name + "." + giver.info->outputs[stage.inputs[port].port].name;
    }
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      const OptionSpec& spec = stage.info->options[option];
      const Value& value = stage.options[option].value;
      if (spec.kind == OptionKind::input_file && spec.fallback != value) {
        entry["with"][spec.name] = stage.options[option].is_input ? "$input" : "a file";
      } else if (spec.fallback != value) {
        entry["with"][spec.name] = json_of(value);
      }
    }
  }
  return stages;
}

/// Sorted by name: the order in which stages are written down changes nothing.
std::string checksum_by_name(const nlohmann::json& json) { return checksum_of_text(text_of(json)); }

}  // namespace

Json describe_pipeline(const Plan& plan) {
  const Json stages = resolved_stages(plan);
  Json revisions = Json::object();
  for (const PlannedStage& stage : plan.stages) revisions[stage.info->name] = stage.info->revision;
  return {{"name", plan.name},
          {"stages", stages},
          {"revisions", revisions},
          {"stages_checksum", checksum_by_name(stages)},
          {"revisions_checksum", checksum_by_name(revisions)}};
}

Recipes::Recipes(const Plan& plan) : plan_(plan) {
  const Json pipeline = describe_pipeline(plan);
  shared_.settings = pipeline.at("stages_checksum");
  shared_.revisions = pipeline.at("revisions_checksum");
}

Recipe Recipes::glance(const FoundInput& input, const Recipe* stored) const {
  Reads reads(stored);
  const auto add = [&](const fs::path& file, bool is_input) {
    reads.add(file, is_input);
    const fs::path data = plan_.catalog->data_file_of(file);
    if (!data.empty()) reads.add(data, false);
  };
  const std::vector<fs::path> inputs = split_paths(input.file.native());
  if (input.is_group) {
    reads.add_group(inputs);
  } else {
    for (const fs::path& file : inputs) add(file, inputs.size() == 1);
  }
  std::map<std::string, std::string> files;
  for (const PlannedStage& stage : plan_.stages) {
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      if (stage.info->options[option].kind != OptionKind::input_file ||
          stage.options[option].is_input) {
        continue;
      }
      files[stage.name + "." + stage.info->options[option].name] =
          to_text(value_for(stage, option, input.file));
    }
  }
  for (const auto& [option, file] : files) {
    if (const auto parts = files_in(file); !parts.empty()) {
      reads.add_group(parts);
    } else if (!file.empty()) {
      add(file, false);
    }
  }
  return {shared_.settings, shared_.revisions, std::move(reads.all)};
}

Recipe Recipes::examine(const FoundInput& input) const {
  const Recipe nothing;
  return glance(input, &nothing);
}

}  // namespace headrace
