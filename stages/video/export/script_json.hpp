// Puts JSON into a page.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace headrace::video {

/// Returns JSON that can stand inside a script element. It has no "<", so no name in it can end the
/// element.
inline std::string script_json(const nlohmann::json& data) {
  std::string safe;
  for (const char letter : data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)) {
    if (letter == '<') {
      safe += "\\u003c";
    } else {
      safe += letter;
    }
  }
  return safe;
}

}  // namespace headrace::video
