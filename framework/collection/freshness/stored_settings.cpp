#include "collection/freshness/stored_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "pipeline/option_value.hpp"
#include "pipeline/value_json.hpp"

namespace headrace {
namespace {

/// Returns the options that are not at their defaults, by stage.option.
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

std::string differing_values(const Json& stored, const Json& wanted) {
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

/// Returns the plan's params, less those that the pipeline did not have when `record` was written.
Json shared_params(const Json& record, const Plan& plan) {
  const Json all = params_of(plan);
  Json shared = Json::object();
  for (const auto& [name, value] : all.items()) {
    if (record.at("params").contains(name)) shared[name] = value;
  }
  return shared;
}

/// Removes the options that a stage has gained from params of their names. Such a param is new, or
/// has its stored value, which was then the option's default and so was not recorded.
void drop_gained_options(Json& now, const Json& then, const Json& stored_params, const Plan& plan) {
  for (const PlannedParam& param : plan.params) {
    const Json option = now.value("with", Json::object()).value(param.name, Json());
    if (option.is_null() || then.value("with", Json::object()).contains(param.name)) continue;
    if (stored_params.value(param.name, option) == option) now["with"].erase(param.name);
  }
  if (now.contains("with") && now["with"].empty()) now.erase("with");
}

/// Returns whether a stage is unchanged, except that a new stage may now feed it. A stage of an
/// installed pipeline may also have gained an input.
bool is_same_stage(const Json& then, const Json& now, const Json& stored_stages,
                   bool is_installed) {
  const auto options = [](const Json& stage) {
    return nlohmann::json(stage.value("with", Json()));
  };
  if (then.at("use") != now.at("use") || options(then) != options(now)) return false;
  const Json links = now.value("from", Json::object());
  for (const auto& [port, link] : links.items()) {
    const Json before = then.value("from", Json::object()).value(port, Json());
    const std::string from = link.is_string() ? link.get<std::string>() : "";
    const bool is_new = !from.empty() && !stored_stages.contains(from.substr(0, from.rfind('.')));
    if (!is_new && before != link && !(before.is_null() && is_installed)) return false;
  }
  return true;
}

}  // namespace

std::string differing_settings(const RunRecord& record, const Plan& plan) {
  try {
    const Json json = Json::parse(record.text);
    const std::string name = json.at("pipeline").at("name");
    if (name != as_utf8(plan.name)) return "the pipeline " + name;
    const std::string params = differing_values(json.at("params"), shared_params(json, plan));
    return params.empty() ? differing_values(options_of(json.at("pipeline")),
                                             options_of(describe_pipeline(plan)))
                          : params;
  } catch (const Json::exception&) {
    return "";  // The record has been edited.
  }
}

bool has_only_gained_stages(const RunRecord& record, const Plan& plan) {
  try {
    const Json json = Json::parse(record.text);
    const Json& stored = json.at("pipeline").at("stages");
    const Json wanted = describe_pipeline(plan).at("stages");
    if (json.at("pipeline").at("name") != as_utf8(plan.name) ||
        !differing_values(json.at("params"), shared_params(json, plan)).empty()) {
      return false;
    }
    for (const auto& [name, stage] : stored.items()) {
      if (!wanted.contains(name)) return false;
    }
    return std::ranges::all_of(plan.stages, [&](const PlannedStage& stage) {
      const bool is_installed = plan.catalog->is_installed(stage.where.source);
      if (!stored.contains(stage.name)) return is_installed;
      Json now = wanted.at(stage.name);
      if (is_installed) drop_gained_options(now, stored.at(stage.name), json.at("params"), plan);
      return is_same_stage(stored.at(stage.name), now, stored, is_installed);
    });
  } catch (const Json::exception&) {
    return false;  // The record has been edited.
  }
}

}  // namespace headrace
