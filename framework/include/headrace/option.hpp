// This header declares a stage's options. An option's checks, help text and manifest entry all come
// from its one declaration.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <filesystem>
#include <headrace/stage.hpp>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace headrace {

using Value = std::variant<bool, std::int64_t, double, std::string>;

enum class OptionKind : std::uint8_t {
  flag,
  integer,
  number,
  text,
  input_file,
  result_file,
  triple
};

/// Limits restrict the values that an option accepts. Make them with the functions below.
struct Limits {
  std::optional<double> least;
  std::optional<double> most;
  std::vector<std::string> choices;
  std::string pattern;  ///< The whole text must match this POSIX extended regular expression.
  std::string form;     ///< This describes `pattern` in words, for help and error messages.
  /// If this is set, a value must be greater than `least`.
  bool excludes_least = false;
  /// If this is set, the keys of all installed extensions of this kind are choices too.
  std::string extension_kind{};
};

/// `between` and `at_least` include their bounds, and `above` excludes its bound.
inline Limits between(double least, double most) { return {least, most, {}, "", ""}; }
inline Limits at_least(double least) { return {least, {}, {}, "", ""}; }
inline Limits above(double least) { return {least, {}, {}, "", "", true}; }
inline Limits one_of(std::vector<std::string> choices) {
  return {{}, {}, std::move(choices), "", ""};
}
/// Accepts text that matches `pattern`. The `form` describes such text to users.
inline Limits matching(std::string pattern, std::string form) {
  return {{}, {}, {}, std::move(pattern), std::move(form)};
}

/// An `OptionSpec` describes an option, as the plugin's manifest records it.
struct OptionSpec {
  std::string name;
  std::string help;
  OptionKind kind = OptionKind::text;
  /// This is the default. If there is none, a pipeline must give the option.
  std::optional<Value> fallback;
  Limits limits;
  std::string reads;  ///< For an input file, this is the family of formats, such as "video".
  /// For a result file, this names the option that it replaces if it is given.
  std::string overrides{};
  /// If this is set, the value is a text that `split_list` takes apart, and `kind` and `limits`
  /// apply to each item.
  bool is_list = false;
};

/// This is the base of all options. The runtime checks and sets `value` before the stage starts.
class Setting {
 public:
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

  const OptionSpec spec;
  Value value;
  Value as_written;  ///< This is the value before `{dir}` and `{stem}` were replaced in it.

 protected:
  Setting(Stage* stage, OptionSpec its_spec)
      : spec(std::move(its_spec)), value(spec.fallback.value_or(false)) {
    stage->settings_.push_back(this);
  }
  ~Setting() = default;
};

/// Narrows limits to the values that an option of type `T` can hold.
template <class T>
Limits within_type(Limits limits) {
  constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
  if constexpr (is_integer && sizeof(T) < sizeof(std::int64_t)) {
    limits.most = limits.most.value_or(std::numeric_limits<T>::max());
  }
  if constexpr (is_integer && !std::is_same_v<T, std::int64_t>) {
    limits.least = limits.least.value_or(std::numeric_limits<T>::min());
  }
  return limits;
}

/// An `Option` holds a bool, an integer, a floating-point number or a `std::string`. Declare it as
/// a member of the stage, with its default as `fallback`, and read it with `*`.
template <class T>
class Option : public Setting {
  static constexpr OptionKind kind = std::is_same_v<T, bool>       ? OptionKind::flag
                                     : std::is_integral_v<T>       ? OptionKind::integer
                                     : std::is_floating_point_v<T> ? OptionKind::number
                                                                   : OptionKind::text;
  using Stored = std::variant_alternative_t<static_cast<std::size_t>(kind), Value>;

 public:
  Option(Stage* stage, std::string name, const T& fallback, std::string help, Limits limits = {})
      : Setting(stage, {std::move(name), std::move(help), kind, static_cast<Stored>(fallback),
                        within_type<T>(std::move(limits)), ""}) {}

  T operator*() const { return static_cast<T>(std::get<Stored>(value)); }
  operator T() const { return **this; }
};

/// Splits a list at its commas. A backslash makes the next comma or backslash part of the item.
HEADRACE_API std::vector<std::string> split_list(std::string_view text);

/// This option holds any number of integers, floating-point numbers or strings. Users write `[a,
/// b]` in a pipeline, and `a,b` after `--set`. `fallback` is written in the second way.
template <class T>
class ListOption : public Setting {
  static constexpr OptionKind kind = std::is_integral_v<T>         ? OptionKind::integer
                                     : std::is_floating_point_v<T> ? OptionKind::number
                                                                   : OptionKind::text;

 public:
  ListOption(Stage* stage, std::string name, std::string fallback, std::string help,
             Limits limits = {})
      : Setting(stage, {std::move(name), std::move(help), kind, std::move(fallback),
                        within_type<T>(std::move(limits)), "", "", true}) {}

  std::vector<T> operator*() const {
    std::vector<T> items;
    for (const std::string& item : split_list(std::get<std::string>(value))) {
      if constexpr (kind == OptionKind::text) {
        items.push_back(item);
      } else {
        std::from_chars(item.data(), item.data() + item.size(), items.emplace_back());
      }
    }
    return items;
  }
};

/// This option holds a floating-point number, or nothing if the pipeline leaves it out.
class OptionalNumber : public Setting {
 public:
  OptionalNumber(Stage* stage, std::string name, std::string help, Limits limits = {})
      : Setting(stage,
                {std::move(name), std::move(help), OptionKind::number, "", std::move(limits), ""}) {
  }

  std::optional<double> operator*() const {
    const double* number = std::get_if<double>(&value);
    return number != nullptr ? std::optional(*number) : std::nullopt;
  }
};

/// This option holds three numbers, written X,Y,Z, or nothing if the pipeline leaves it out.
class HEADRACE_API Triple : public Setting {
 public:
  Triple(Stage* stage, std::string name, std::string help)
      : Setting(stage, {std::move(name), std::move(help), OptionKind::triple, "", Limits(), ""}) {}

  std::optional<std::array<double, 3>> operator*() const;
};

/// Splits the value of a file option into its paths, which zero bytes separate.
HEADRACE_API std::vector<std::filesystem::path> split_paths(std::string_view value);

/// An `InputFile` of this family holds code that the stage runs, and `headrace explain` says so.
inline constexpr const char* python_family = "Python";

/// This option names a file that the stage reads. A change to the file puts the result out of date.
/// Folders of inputs are searched for the extensions of the formats in `family`.
class HEADRACE_API InputFile : public Setting {
 public:
  InputFile(Stage* stage, std::string name, std::string family, std::string help)
      : Setting(stage, {std::move(name), std::move(help), OptionKind::input_file, std::nullopt,
                        Limits(), std::move(family)}) {}

  /// Declares a file that a pipeline may leave out.
  InputFile(Stage* stage, std::string name, std::string family, std::string help,
            std::nullopt_t /*fallback*/)
      : Setting(stage, {std::move(name), std::move(help), OptionKind::input_file, "", Limits(),
                        std::move(family)}) {}

  /// Returns all the paths. There are several under `--merge` or for a `FileGroup`, and none if the
  /// option was left out.
  std::vector<std::filesystem::path> all() const {
    return split_paths(std::get<std::string>(value));
  }
  /// Returns the one path, which is empty if the option was left out. Throws an `Error` if there
  /// are several.
  std::filesystem::path operator*() const;
};

/// This option names a file in the result folder, for `Context::result_file`. The runtime replaces
/// `{stem}` in it by the input's name without its extension.
class ResultFile : public Setting {
 public:
  ResultFile(Stage* stage, std::string name, std::string fallback, std::string help)
      : Setting(stage, {std::move(name), std::move(help), OptionKind::result_file,
                        std::move(fallback), Limits(), ""}) {}

  /// Declares a name that is empty by default. If a pipeline gives it, `other` names no file.
  ResultFile(Stage* stage, std::string name, const ResultFile* other, std::string help)
      : Setting(stage, {std::move(name), std::move(help), OptionKind::result_file, "", Limits(), "",
                        other->spec.name}) {}

  const std::string& operator*() const { return std::get<std::string>(value); }
};

}  // namespace headrace
