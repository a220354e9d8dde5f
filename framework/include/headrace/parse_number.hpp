// Parses one number from text, in the same way in every locale.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace headrace {

/// Parses the whole text as a decimal number in the notation of C, which may start with a plus.
/// Returns nothing if the text is anything else, or if `T` cannot hold the number.
template <class T>
std::optional<T> parse_exactly(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace headrace
