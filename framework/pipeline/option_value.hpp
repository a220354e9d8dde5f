// Text as users type it, to the value of an option.
#pragma once

#include <headrace/option.hpp>
#include <string>

namespace headrace {

/// Throws an `Error` that says what the option takes.
Value parse_option(const OptionSpec& spec, const std::string& text);

/// Such as "a whole number from 1 to 255".
std::string accepted_values(const OptionSpec& spec);

std::string to_text(const Value& value);

/// Whether `name` stays inside a result folder and clear of the run's record.
bool is_result_name(const std::string& name);

}  // namespace headrace
