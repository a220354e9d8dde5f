// These functions convert option values to and from JSON.
#pragma once

#include <headrace/option.hpp>
#include <nlohmann/json.hpp>

namespace headrace {

using Json = nlohmann::ordered_json;

inline Json json_of(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

inline Value value_of(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  return json.get<std::string>();
}

/// Prints JSON, and replaces bytes that are not UTF-8, which file names may contain.
inline std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// Returns the text as JSON would store it, with bytes that are not UTF-8 replaced.
inline std::string as_utf8(const std::string& text) { return Json::parse(text_of(text)); }

}  // namespace headrace
