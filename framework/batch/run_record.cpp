#include "batch/run_record.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <headrace/random_file.hpp>
#include <sstream>

#include "batch/files.hpp"
#include "pipeline/option_value.hpp"
#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr int record_format = 1;

/// As JSON will hold it, so that a path which is not UTF-8 equals its stored self.
std::string stored_path(const fs::path& path) {
  return Json::parse(text_of(fs::canonical(path).string()));
}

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
  return {"", static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec, ""};
}

FileRead look_at(const fs::path& file, bool is_input) {
  FileRead read = glance_at(file, is_input);
  read.path = stored_path(file);
  read.ends = checksum_of_ends(file, read.size);
  return read;
}

/// One entry, under the folder's path, since a reel may be 100,000 files.
FileRead look_at_group(const std::vector<fs::path>& files) {
  FileRead all{stored_path(fs::absolute(files.front()).parent_path()), 0, 0, ""};
  std::string listing = look_at(files.front(), false).ends;
  for (const fs::path& file : files) {
    const FileRead part = glance_at(file, false);
    all.size += part.size;
    all.modified_ns = max(all.modified_ns, part.modified_ns);
    listing += fmt::format("/{} {} {}", file.filename().string(), part.size, part.modified_ns);
  }
  all.ends = checksum_of_text(listing);
  return all;
}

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

Json describe_pipeline(const Plan& plan, const Recipe& recipe) {
  Json revisions = Json::object();
  for (const PlannedStage& stage : plan.stages) revisions[stage.info->name] = stage.info->revision;
  return {{"name", plan.name},
          {"stages", resolved_stages(plan)},
          {"revisions", revisions},
          {"stages_checksum", recipe.settings},
          {"revisions_checksum", recipe.revisions}};
}

void add_report(Json& json, const RunReport& report, const std::string& gpu_name) {
  const bool used_gpu = std::ranges::count(report.stages, Device::cuda, &StageReport::device) > 0;
  json["device"] = name_of(used_gpu ? Device::cuda : Device::cpu);
  if (used_gpu) json["gpu"] = gpu_name;
  json["seconds"] = report.seconds;
  json["bytes_to_device"] = report.bytes_to_device;
  json["bytes_to_host"] = report.bytes_to_host;
  for (const StageReport& stage : report.stages) {
    json["stages"].push_back(
        {{"name", stage.name}, {"device", name_of(stage.device)}, {"seconds", stage.seconds}});
  }
  json["status"] = report.damaged ? "damaged" : "ok";
  json["warnings"] = Json::array();
  for (const Warning& warning : report.warnings) {
    json["warnings"].push_back(
        {{"code", warning.code}, {"message", warning.message}, {"count", warning.count}});
  }
}

/// The record's text, with a last key that vouches for the rest.
std::string sealed(Json json) {
  json.erase("checksum");
  const std::string checksum = checksum_of_text(text_of(json));
  json["checksum"] = checksum;
  return text_of(json);
}

}  // namespace

Recipe make_recipe(const Plan& plan, const Catalog& catalog, const fs::path& input, bool is_group) {
  Recipe recipe;
  // Sorted by name: the order in which stages are written down changes nothing.
  const nlohmann::json by_name = resolved_stages(plan);
  recipe.settings = checksum_of_text(text_of(by_name));
  std::map<std::string, int> revisions;
  std::map<std::string, std::string> files;
  const std::vector<fs::path> inputs = split_paths(input.native());
  const auto add = [&](const fs::path& file, bool is_input) {
    recipe.reads.push_back(look_at(file, is_input));
    const fs::path data = catalog.data_file_of(file);
    if (!data.empty()) recipe.reads.push_back(look_at(data, false));
  };
  if (is_group) {
    recipe.reads.push_back(look_at_group(inputs));
  } else {
    for (const fs::path& file : inputs) add(file, inputs.size() == 1);
  }
  for (const PlannedStage& stage : plan.stages) {
    revisions[stage.info->name] = stage.info->revision;
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      if (stage.info->options[option].kind != OptionKind::input_file ||
          stage.options[option].is_input) {
        continue;
      }
      files[stage.name + "." + stage.info->options[option].name] =
          to_text(value_for(stage, option, input));
    }
  }
  for (const auto& [option, file] : files) {
    if (const auto parts = files_in(file); !parts.empty()) {
      recipe.reads.push_back(look_at_group(parts));
    } else if (!file.empty()) {
      add(file, false);
    }
  }
  recipe.revisions = checksum_of_text(text_of(revisions));
  return recipe;
}

std::optional<RunRecord> read_record(const fs::path& folder) {
  std::error_code error;
  if (!fs::is_regular_file(folder / record_name, error)) return std::nullopt;
  const std::string text =
      (std::ostringstream() << std::ifstream(folder / record_name).rdbuf()).str();
  try {
    const Json json = Json::parse(text);
    RunRecord record;
    record.recipe.settings = json.at("pipeline").at("stages_checksum");
    record.recipe.revisions = json.at("pipeline").at("revisions_checksum");
    for (const Json& file : json.at("files_read")) {
      record.recipe.reads.push_back(
          {file.at("path"), file.at("size"), file.at("modified_ns"), file.at("ends")});
    }
    for (const Json& file : json.at("files_written")) {
      record.written.emplace(file.at("path"), file.at("checksum"));
    }
    record.report.damaged = json.at("status") == "damaged";
    for (const Json& warning : json.at("warnings")) {
      record.report.warnings.push_back(
          {warning.at("code"), warning.at("message"), warning.at("count")});
    }
    record.edited = sealed(json) != text;
    return record;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void write_record(const fs::path& folder, const Plan& plan, const Recipe& recipe,
                  const RunReport& report, const std::string& gpu_name) {
  Json json = {{"format", record_format},
               {"version", HEADRACE_VERSION},
               {"pipeline", describe_pipeline(plan, recipe)},
               {"params", Json::object()},
               {"files_read", Json::array()},
               {"files_written", Json::array()}};
  for (const PlannedParam& param : plan.params) {
    if (param.name.find('.') != std::string::npos) continue;  // An inner pipeline's.
    json["params"][param.name] = param.value ? json_of(*param.value) : Json();
  }
  for (const FileRead& file : recipe.reads) {
    json["files_read"].push_back({{"path", file.path},
                                  {"size", file.size},
                                  {"modified_ns", file.modified_ns},
                                  {"ends", file.ends}});
  }
  for (const std::string& name : report.files) {
    json["files_written"].push_back({{"path", name},
                                     {"size", fs::file_size(folder / name)},
                                     {"checksum", checksum_of_file(folder / name)}});
  }
  add_report(json, report, gpu_name);
  std::ofstream out(folder / record_name);
  out << sealed(json);
  out.close();
  if (!out) {
    throw Error(
        fmt::format("cannot write {}: {}", record_name, std::generic_category().message(errno)));
  }
}

}  // namespace headrace
