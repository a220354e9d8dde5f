#include "collection/run_record.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "collection/files.hpp"
#include "pipeline/json_reading.hpp"
#include "pipeline/option_value.hpp"
#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr int record_format = 1;

void add_report(Json& json, const RunReport& report, const std::string& gpu_name) {
  const bool used_gpu = std::ranges::count(report.stages, Device::cuda, &StageReport::device) > 0;
  json["device"] = name_of(used_gpu ? Device::cuda : Device::cpu);
  if (used_gpu) json["gpu"] = gpu_name;
  if (!report.decoder.empty()) json["decoder"] = report.decoder;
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

Json params_of(const Plan& plan) {
  Json params = Json::object();
  for (const PlannedParam& param : plan.params) {
    if (param.name.find('.') != std::string::npos) continue;  // An inner pipeline's.
    params[param.name] = param.value ? json_of(*param.value) : Json();
  }
  return params;
}

/// Those that are not at their defaults, by stage.option.
Json options_of(const Json& pipeline) {
  Json options = Json::object();
  for (const auto& [name, stage] : pipeline.at("stages").items()) {
    const Json given = stage.value("with", Json::object());
    for (const auto& [option, value] : given.items()) {
      options[fmt::format("{}.{}", name, option)] = value;
    }
  }
  return options;
}

std::string unlike(const Json& stored, const Json& wanted) {
  Json both = wanted;
  both.update(stored);
  std::vector<std::string> settings;
  for (const auto& [name, ignored] : both.items()) {
    const Json then = stored.value(name, Json());
    if (text_of(then) == text_of(wanted.value(name, Json()))) continue;
    const std::string value = then.is_null() ? "" : to_text(value_of(then));
    settings.push_back(value.empty() ? name + " unset" : fmt::format("{}={}", name, value));
  }
  return fmt::format("{}", fmt::join(settings, ", "));
}

}  // namespace

bool RunRecord::is_edited() const { return sealed(Json::parse(text)) != text; }

std::string RunRecord::settings_unlike(const Plan& plan) const {
  try {
    const Json json = Json::parse(text);
    const std::string name = json.at("pipeline").at("name");
    if (name != as_utf8(plan.name)) return "the pipeline " + name;
    const std::string params = unlike(json.at("params"), params_of(plan));
    return params.empty()
               ? unlike(options_of(json.at("pipeline")), options_of(describe_pipeline(plan)))
               : params;
  } catch (const Json::exception&) {
    return "";  // It has been edited.
  }
}

std::optional<RunRecord> read_record(const fs::path& folder) {
  RunRecord record;
  record.text = read_file(folder / record_name);
  if (record.text.empty() || nests_too_deep(record.text)) return std::nullopt;
  try {
    const auto json = nlohmann::json::parse(record.text);  // Quicker than keeping the keys' order.
    record.recipe.settings = json.at("pipeline").at("stages_checksum");
    record.recipe.revisions = json.at("pipeline").at("revisions_checksum");
    for (const auto& file : json.at("files_read")) {
      record.recipe.reads.push_back({file.at("path"),
                                     whole_number_in<std::uint64_t>(file.at("size")),
                                     whole_number_in<std::int64_t>(file.at("modified_ns")),
                                     file.at("ends"), file.at("stamp")});
    }
    for (const auto& file : json.at("files_written")) {
      record.written.emplace(file.at("path"), file.at("checksum"));
    }
    record.report.damaged = json.at("status") == "damaged";
    for (const auto& warning : json.at("warnings")) {
      record.report.warnings.push_back({warning.at("code"), warning.at("message"),
                                        whole_number_in<std::uint64_t>(warning.at("count"))});
    }
    return record;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void write_record(const fs::path& folder, const Plan& plan, const Recipe& recipe,
                  const RunReport& report, const std::string& gpu_name) {
  Json json = {{"format", record_format},
               {"version", HEADRACE_VERSION},
               {"pipeline", describe_pipeline(plan)},
               {"params", params_of(plan)},
               {"files_read", Json::array()},
               {"files_written", Json::array()}};
  for (const FileRead& file : recipe.reads) {
    json["files_read"].push_back({{"path", file.path},
                                  {"size", file.size},
                                  {"modified_ns", file.modified_ns},
                                  {"ends", file.ends},
                                  {"stamp", file.stamp}});
  }
  for (const std::string& name : report.files) {
    json["files_written"].push_back({{"path", name},
                                     {"size", fs::file_size(folder / name)},
                                     {"checksum", checksum_of_file(folder / name)}});
  }
  add_report(json, report, gpu_name);
  write_file(folder / record_name, sealed(json));
}

}  // namespace headrace
