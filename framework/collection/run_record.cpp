#include "collection/run_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "collection/checksum.hpp"
#include "collection/files.hpp"
#include "pipeline/json_reading.hpp"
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
  for (const auto& [name, value, text] : report.figures) {
    const bool is_count = value == std::floor(value) && std::abs(value) < 0x1p53;
    json["figures"][name] = is_count ? Json(static_cast<std::int64_t>(value)) : Json(value);
  }
  json["status"] = report.damaged ? "damaged" : "ok";
  json["warnings"] = Json::array();
  for (const Warning& warning : report.warnings) {
    json["warnings"].push_back(
        {{"code", warning.code}, {"message", warning.message}, {"count", warning.count}});
  }
}

/// Returns the record's text, with a checksum of all the rest as its last key.
std::string text_with_checksum(Json json) {
  json.erase("checksum");
  const std::string checksum = checksum_of_text(text_of(json));
  json["checksum"] = checksum;
  return text_of(json);
}

Json json_of(const Fingerprint& file) {
  Json json = {{"path", file.path}, {"size", file.size},   {"modified_ns", file.modified_ns},
               {"ends", file.ends}, {"stamp", file.stamp}, {"changed_ns", file.changed_ns}};
  if (!file.checksum.empty()) json["checksum"] = file.checksum;
  if (!file.parts.empty()) json["parts"] = file.parts;
  return json;
}

Fingerprint fingerprint_in(const nlohmann::json& json) {
  return {json.at("path"),
          whole_number_in<std::uint64_t>(json.at("size")),
          whole_number_in<std::int64_t>(json.at("modified_ns")),
          json.at("ends"),
          json.at("stamp"),
          whole_number_in<std::int64_t>(json.value("changed_ns", nlohmann::json(0))),
          json.value("checksum", ""),
          false,
          json.value("parts", std::vector<std::string>())};
}

/// Returns the file's modification time in nanoseconds, or 0 if the file is gone.
std::int64_t modification_time_of(const fs::path& file) {
  std::error_code error;
  const fs::file_time_type time = fs::last_write_time(file, error);
  if (error) return 0;
  return std::chrono::nanoseconds(std::chrono::file_clock::to_sys(time).time_since_epoch()).count();
}

}  // namespace

Json params_of(const Plan& plan) {
  Json params = Json::object();
  for (const PlannedParam& param : plan.params) {
    if (param.name.find('.') != std::string::npos) continue;  // An inner pipeline owns it.
    params[param.name] = param.value ? json_of(*param.value) : Json();
  }
  return params;
}

bool RunRecord::is_edited() const { return text_with_checksum(Json::parse(text)) != text; }

std::optional<RunRecord> read_record(const fs::path& folder) {
  RunRecord record;
  record.text = read_file(folder / record_name);
  if (record.text.empty() || nests_too_deep(record.text)) return std::nullopt;
  try {
    // This kind of JSON does not keep the order of keys, and so parses faster than `Json`.
    const auto json = nlohmann::json::parse(record.text);
    record.provenance.settings = json.at("pipeline").at("stages_checksum");
    record.provenance.revisions = json.at("pipeline").at("revisions_checksum");
    record.provenance.request = json.at("pipeline").value("request_checksum", "");
    record.provenance.plugins = json.value("plugins", record.provenance.plugins);
    for (const auto& file : json.at("files_read")) {
      Fingerprint& read = record.provenance.reads.emplace_back(fingerprint_in(file));
      if (read.changed_ns == 0) read.recorded_ns = modification_time_of(folder / record_name);
    }
    for (const auto& file : json.value("context_files", nlohmann::json::array())) {
      record.provenance.context.push_back(fingerprint_in(file));
    }
    record.provenance.series = json.value("series", "");
    record.provenance.region = json.value("region", "");
    if (const auto key = json.find("collection"); key != json.end()) {
      record.provenance.collection =
          CollectionKey{key->at("label"), whole_number_in<std::uint64_t>(key->at("results")),
                        key->at("results_checksum"), key->at("listing_checksum")};
    }
    for (const auto& file : json.at("files_written")) {
      WrittenFile& written = record.written[file.at("path")];
      written.size = whole_number_in<std::uint64_t>(file.at("size"));
      written.checksum = file.at("checksum");
      if (file.contains("edited_size")) {
        written.edited_size = whole_number_in<std::uint64_t>(file["edited_size"]);
      }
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

void write_record(const fs::path& folder, const Plan& plan, const Provenance& provenance,
                  const RunReport& report, const std::string& gpu_name) {
  Json json = {{"format", record_format},
               {"version", HEADRACE_VERSION},
               {"pipeline", describe_pipeline(plan)},
               {"params", params_of(plan)},
               {"files_read", Json::array()},
               {"files_written", Json::array()}};
  // A plugin may take part through a format or an extension, without a stage in the plan.
  for (const auto& [name, checksum] : provenance.plugins) {
    if (plan.catalog->is_loaded(name)) json["plugins"][name] = checksum;
  }
  for (const Fingerprint& file : provenance.reads) json["files_read"].push_back(json_of(file));
  for (const Fingerprint& file : provenance.context) json["context_files"].push_back(json_of(file));
  if (!provenance.series.empty()) json["series"] = provenance.series;
  if (!provenance.region.empty()) json["region"] = provenance.region;
  if (const auto& key = provenance.collection) {
    json["collection"] = {{"label", key->label},
                          {"results", key->results},
                          {"results_checksum", key->checksum},
                          {"listing_checksum", key->listing}};
  }
  for (const std::string& name : report.files) {
    json["files_written"].push_back({{"path", name},
                                     {"size", fs::file_size(folder / name)},
                                     {"checksum", checksum_of_file(folder / name)}});
  }
  add_report(json, report, gpu_name);
  write_file(folder / record_name, text_with_checksum(json));
}

void record_edits(const fs::path& folder, const RunRecord& record,
                  const std::vector<std::string>& names) {
  if (record.is_edited()) return;  // A new checksum would hide that edit.
  Json json = Json::parse(record.text);
  for (Json& file : json.at("files_written")) {
    const std::string name = file.at("path");
    if (std::ranges::count(names, name) > 0) file["edited_size"] = fs::file_size(folder / name);
  }
  replace_file(folder / record_name, text_with_checksum(json));
}

}  // namespace headrace
