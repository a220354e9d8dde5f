#include "pipeline/option_value.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <regex.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>
#include <headrace/parse_number.hpp>
#include <sstream>

namespace headrace {
namespace {

std::optional<Value> parse_flag(const std::string& text) {
  for (const char* word : {"true", "yes", "on"}) {
    if (strcasecmp(text.c_str(), word) == 0) return true;
  }
  for (const char* word : {"false", "no", "off"}) {
    if (strcasecmp(text.c_str(), word) == 0) return false;
  }
  return std::nullopt;
}

template <class Number>
std::optional<Value> parse_number(std::string_view text, const Limits& limits) {
  const std::optional<Number> number = parse_exactly<Number>(text);
  if (!number) return std::nullopt;
  const auto real = static_cast<double>(*number);
  if (!std::isfinite(real) || real < limits.least.value_or(real) ||
      real > limits.most.value_or(real) || (limits.excludes_least && real == limits.least)) {
    return std::nullopt;
  }
  return *number;
}

std::optional<std::array<double, 3>> parse_triple(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream words(text);
  std::array<double, 3> numbers{};
  words >> numbers[0] >> numbers[1] >> numbers[2];
  return words && (words >> std::ws).eof() ? std::optional(numbers) : std::nullopt;
}

bool matches(const std::string& pattern, const std::string& text) {
  regex_t expression;
  if (regcomp(&expression, ("^(" + pattern + ")$").c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw Error("the stage has a broken pattern: " + pattern);
  }
  const bool found = regexec(&expression, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&expression);
  return found;
}

/// Matches the text in any case, and returns the choice as the stage spells it.
std::optional<Value> parse_choice(const std::vector<std::string>& choices,
                                  const std::string& text) {
  if (choices.empty() || std::ranges::count(choices, text) > 0) return text;
  for (const std::string& choice : choices) {
    if (strcasecmp(text.c_str(), choice.c_str()) == 0) return choice;
  }
  return std::nullopt;
}

std::optional<Value> parse(const OptionSpec& spec, const std::string& text) {
  const auto only_if = [&](bool valid) {
    return valid ? std::optional<Value>(text) : std::nullopt;
  };
  if (text.find('\0') != std::string::npos) return std::nullopt;
  switch (spec.kind) {
    case OptionKind::flag: return parse_flag(text);
    case OptionKind::integer: return parse_number<std::int64_t>(text, spec.limits);
    case OptionKind::number: return parse_number<double>(text, spec.limits);
    case OptionKind::input_file: return only_if(!text.empty() || spec.fallback);
    case OptionKind::triple: return only_if(text.empty() || parse_triple(text));
    case OptionKind::result_file:
      return only_if(is_result_name(text) || (text.empty() && !spec.overrides.empty()));
    case OptionKind::text: break;
  }
  if (!spec.limits.pattern.empty()) return only_if(matches(spec.limits.pattern, text));
  return parse_choice(spec.limits.choices, text);
}

std::optional<Value> parse_list(const OptionSpec& spec, const std::string& text) {
  std::vector<std::string> items = split_list(text);
  for (std::string& item : items) {
    const std::optional<Value> value = item.empty() ? std::nullopt : parse(spec, item);
    if (!value) return std::nullopt;
    item = to_text(*value);
  }
  return join_list(items);
}

std::string range_of(const Limits& limits) {
  if (limits.excludes_least) return fmt::format(" above {}", limits.least.value_or(0));
  if (limits.least && limits.most) {
    return fmt::format(" from {} to {}", *limits.least, *limits.most);
  }
  if (limits.least) return fmt::format(" of at least {}", *limits.least);
  return limits.most ? fmt::format(" of at most {}", *limits.most) : "";
}

}  // namespace

std::optional<std::array<double, 3>> Triple::operator*() const {
  return parse_triple(std::get<std::string>(value));
}

std::vector<std::filesystem::path> split_paths(std::string_view value) {
  std::vector<std::filesystem::path> paths;
  std::istringstream parts{std::string(value)};
  for (std::string path; std::getline(parts, path, '\0');) paths.emplace_back(path);
  return paths;
}

std::filesystem::path InputFile::operator*() const {
  const std::vector<std::filesystem::path> paths = all();
  if (paths.size() > 1) throw Error("this stage reads one file, so it cannot --merge");
  return paths.empty() ? "" : paths.front();
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items(text.empty() ? 0 : 1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ',') {
      items.emplace_back();
      continue;
    }
    if (text.substr(at, 2) == "\\," || text.substr(at, 2) == "\\\\") ++at;
    items.back() += text[at];
  }
  for (std::string& item : items) {
    item.erase(item.find_last_not_of(' ') + 1).erase(0, item.find_first_not_of(' '));
  }
  return items;
}

std::string join_list(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    if (&item != items.data()) text += ',';
    for (const char letter : item) {
      if (letter == ',' || letter == '\\') text += '\\';
      text += letter;
    }
  }
  return text;
}

Value parse_option(const OptionSpec& spec, const std::string& text) {
  if (auto value = spec.is_list ? parse_list(spec, text) : parse(spec, text)) return *value;
  throw Error(fmt::format("\"{}\" takes {}, not \"{}\"", spec.name, accepted_values(spec), text));
}

std::string accepted_values(const OptionSpec& spec) {
  if (spec.is_list) {
    OptionSpec item = spec;
    item.is_list = false;
    return "a list, each item of which is " + accepted_values(item);
  }
  switch (spec.kind) {
    case OptionKind::flag: return "true or false";
    case OptionKind::integer: return "a whole number" + range_of(spec.limits);
    case OptionKind::triple: return "three numbers, as X,Y,Z";
    case OptionKind::number: return "a number" + range_of(spec.limits);
    case OptionKind::input_file: return fmt::format("the path of a {} file", spec.reads);
    case OptionKind::result_file:
      return "a file name inside the result folder, other than run.json";
    case OptionKind::text: break;
  }
  if (!spec.limits.form.empty()) return spec.limits.form;
  return spec.limits.choices.empty()
             ? "text"
             : fmt::format("one of {}", fmt::join(spec.limits.choices, ", "));
}

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

bool is_result_name(const std::string& name) {
  const std::filesystem::path path(name);
  // Requiring the normal form gives each file a single spelling, so that clashes can be detected.
  return path.is_relative() && path.has_filename() && path.lexically_normal().string() == name &&
         name != "." && *path.begin() != ".." && strcasecmp(path.begin()->c_str(), "run.json") != 0;
}

}  // namespace headrace
