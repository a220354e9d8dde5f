// These functions guard the reading of JSON files that someone may have changed.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace headrace {

/// Call this before parsing. Copying and printing a value are recursive, so deep nesting would
/// overflow the stack.
inline bool nests_too_deep(std::string_view json) {
  constexpr int most_depth = 32;
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < json.size() && depth <= most_depth; ++i) {
    if (json[i] == '\\') {
      ++i;
    } else if (json[i] == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted) {
      depth += json[i] == '[' || json[i] == '{' ? 1 : 0;
      depth -= depth > 0 && (json[i] == ']' || json[i] == '}') ? 1 : 0;
    }
  }
  return depth > most_depth;
}

/// Returns the value as an integer. A floating-point value throws the usual type error, where the
/// library would cast it unchecked.
template <class T, class AnyJson>
T whole_number_in(const AnyJson& json) {
  return (json.is_number_float() ? AnyJson() : json).template get<T>();
}

}  // namespace headrace
