// Options. Checks, help and manifests all come from the one declaration.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <headrace/stage.hpp>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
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

struct Limits {
  std::optional<double> least;
  std::optional<double> most;
  std::vector<std::string> choices;
  std::string pattern;  ///< A POSIX extended expression that all of a text must match.
  std::string form;     ///< What that takes, for people.
  bool excludes_least = false;
  /// If this is set, the keys of all installed extensions of this kind are choices too.
  std::string extension_kind{};
};

inline Limits between(double least, double most) { return {least, most, {}, "", ""}; }
inline Limits at_least(double least) { return {least, {}, {}, "", ""}; }
inline Limits above(double least) { return {least, {}, {}, "", "", true}; }
inline Limits one_of(std::vector<std::string> choices) {
  return {{}, {}, std::move(choices), "", ""};
}
inline Limits matching(std::string pattern, std::string form) {
  return {{}, {}, {}, std::move(pattern), std::move(form)};
}

struct OptionSpec {
  std::string name;
  std::string help;
  OptionKind kind = OptionKind::text;
  std::optional<Value> fallback;  ///< Without one, a pipeline must give the option.
  Limits limits;
  std::string reads;        ///< For an input file, the family of formats, such as "video".
  std::string overrides{};  ///< For a result file, the option whose place it takes if it is given.
};

/// An option as the runtime sees it. `value` is checked and set before the stage starts.
class Setting {
 public:
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

  const OptionSpec spec;
  Value value;

 protected:
  Setting(Stage* stage, OptionSpec its_spec)
      : spec(std::move(its_spec)), value(spec.fallback.value_or(false)) {
    stage->settings_.push_back(this);
  }
  ~Setting() = default;
};

/// A bool, an integer, a floating-point number or a std::string.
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
                        within_type(std::move(limits)), ""}) {}

  T operator*() const { return static_cast<T>(std::get<Stored>(value)); }
  operator T() const { return **this; }

 private:
  static Limits within_type(Limits limits) {
    if constexpr (kind == OptionKind::integer && sizeof(T) < sizeof(Stored)) {
      limits.most = limits.most.value_or(std::numeric_limits<T>::max());
    }
    if constexpr (kind == OptionKind::integer && !std::is_same_v<T, Stored>) {
      limits.least = limits.least.value_or(std::numeric_limits<T>::min());
    }
    return limits;
  }
};

/// A floating-point number, or nothing.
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

/// Three numbers, written X,Y,Z, or nothing.
class HEADRACE_API Triple : public Setting {
 public:
  Triple(Stage* stage, std::string name, std::string help)
      : Setting(stage, {std::move(name), std::move(help), OptionKind::triple, "", Limits(), ""}) {}

  std::optional<std::array<double, 3>> operator*() const;
};

/// The value of a file option is its paths, with a zero byte between them.
HEADRACE_API std::vector<std::filesystem::path> split_paths(std::string_view value);

/// A file that the stage reads. Its size and time decide whether a result is up to date, and
/// folders are searched for the extensions of the formats in `family`.
class HEADRACE_API InputFile : public Setting {
 public:
  InputFile(Stage* stage, std::string name, std::string family, std::string help)
      : Setting(stage, {std::move(name), std::move(help), OptionKind::input_file, std::nullopt,
                        Limits(), std::move(family)}) {}

  /// The same, but a pipeline may leave it out.
  InputFile(Stage* stage, std::string name, std::string family, std::string help,
            std::nullopt_t /*fallback*/)
      : Setting(stage, {std::move(name), std::move(help), OptionKind::input_file, "", Limits(),
                        std::move(family)}) {}

  /// Several under `--merge`, and none if the option was left out.
  std::vector<std::filesystem::path> all() const {
    return split_paths(std::get<std::string>(value));
  }
  std::filesystem::path operator*() const;
};

/// The name of a file in the result folder, for `Context::result_file`. The runtime has replaced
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
