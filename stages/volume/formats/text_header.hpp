// Parses the headers of NRRD and MetaImage, in which each line holds a key and a value.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <headrace/parse_number.hpp>
#include <headrace/random_file.hpp>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace headrace::volume {

/// Returns the text in lower case and without white space.
inline std::string normalised(std::string_view text) {
  std::string letters;
  for (const unsigned char letter : text) {
    if (std::isspace(letter) == 0) letters += static_cast<char>(std::tolower(letter));
  }
  return letters;
}

class TextHeader {
 public:
  using Keys = std::initializer_list<const char*>;

  /// Reads up to and including the line whose key is `last_key`. If that is empty, it reads up to
  /// the first blank line. A key ends at the first of the `separators`.
  TextHeader(const std::filesystem::path& file, std::string_view separators,
             const std::string& last_key = "") {
    constexpr std::size_t max_bytes = 1U << 20U;
    const std::string text = RandomFile(file).opening(max_bytes);
    end = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
    for (std::size_t number = 1; end < text.size(); ++number) {
      const std::string line = text.substr(end, text.find('\n', end) - end);
      end += line.size() + 1;
      const std::string letters = normalised(line);
      if (last_key.empty() && letters.empty()) return;
      if (letters.empty() || letters.starts_with('#')) continue;
      const std::size_t split = line.find_first_of(separators);
      if (split == std::string::npos) {
        fields.emplace_back(number, "");
        continue;
      }
      if (line.compare(split, 2, ":=") == 0) {
        pairs.emplace_back(line.substr(0, split),
                           line.substr(split + 2, line.find_last_not_of('\r') - split - 1));
        continue;
      }
      const std::string key = normalised(line.substr(0, split));
      const std::size_t first = min(line.find_first_not_of(" \t\r", split + 1), line.size());
      values_[key] = line.substr(first, line.find_last_not_of(" \t\r") + 1 - first);
      if (line.find(":=") == std::string::npos) fields.emplace_back(number, key);
      if (separators.starts_with('=')) {
        pairs.emplace_back(first_word(line.substr(0, split)), values_[key]);
      }
      if (key == last_key) return;
    }
    if (text.size() == max_bytes) throw Error("the header does not end within 1 MiB");
  }

  /// Returns the value of the first of `keys` that the header has, or else an empty string. Keys
  /// are compared without regard to case and spaces.
  std::string text(Keys keys) const {
    for (const char* key : keys) {
      if (values_.contains(normalised(key))) return values_.at(normalised(key));
    }
    return "";
  }
  /// Returns the same value in lower case and without white space.
  std::string word(Keys keys) const { return normalised(text(keys)); }

  /// Returns the value's `count` numbers, or none if it has none, and throws otherwise. Parentheses
  /// and commas count as spaces, and the word "none" is skipped.
  std::vector<double> numbers(Keys keys, std::size_t count) const {
    std::string value = text(keys);
    std::ranges::replace_if(
        value, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
    std::vector<double> all;
    std::istringstream words(value);
    bool is_valid = true;
    for (std::string each; words >> each;) {
      if (each == "none") continue;
      const std::optional<double> number = parse_exactly<double>(each);
      is_valid = is_valid && number;
      all.push_back(number.value_or(0));
    }
    if (is_valid && (all.empty() || all.size() == count)) return all;
    throw Error(fmt::format("the header's {} must be {} number{}", *keys.begin(), count,
                            count == 1 ? "" : "s"));
  }

  /// Returns the value's `count` integers, or `fallback` if it has none. Without a fallback, a
  /// missing key is an error.
  std::vector<std::int64_t> integers(const char* key, std::size_t count,
                                     std::vector<std::int64_t> fallback = {}) const {
    std::vector<std::int64_t> all;
    for (const double number : numbers({key}, count)) {
      if (number != std::floor(number) || std::abs(number) > 0x1p62) {
        throw Error(fmt::format("the header's {} must be whole, and below 2^62", key));
      }
      all.push_back(static_cast<std::int64_t>(number));
    }
    if (all.empty() && fallback.empty()) throw Error(fmt::format("the header has no {}", key));
    return all.empty() ? std::move(fallback) : all;
  }

  std::size_t end = 0;  ///< The offset just past the header, where attached data starts.
  /// These are the number and the normalised key of each line that is no comment and no key:=value
  /// line. The key is empty if the line has no separator.
  std::vector<std::pair<std::size_t, std::string>> fields;
  /// These are NRRD's key:=value lines, or all lines of MetaImage, with their case and in order.
  std::vector<std::pair<std::string, std::string>> pairs;

 private:
  static std::string first_word(const std::string& text) {
    std::string word;
    std::istringstream(text) >> word;
    return word;
  }

  std::map<std::string, std::string> values_;
};

}  // namespace headrace::volume
