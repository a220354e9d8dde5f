// The headers of NRRD and MetaImage: lines of a key and a value.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <headrace/random_file.hpp>
#include <map>
#include <sstream>

namespace headrace::volume {

/// In lower case, and without spaces.
inline std::string squeezed(std::string_view text) {
  std::string letters;
  for (const unsigned char letter : text) {
    if (std::isspace(letter) == 0) letters += static_cast<char>(std::tolower(letter));
  }
  return letters;
}

class TextHeader {
 public:
  using Keys = std::initializer_list<const char*>;

  /// Up to the line whose key is `last_key`, or with none up to a blank line.
  TextHeader(const std::filesystem::path& file, char separator, const std::string& last_key = "") {
    constexpr std::size_t most_bytes = 1U << 20U;
    const std::string text = RandomFile(file).opening(most_bytes);
    end = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
    while (end < text.size()) {
      const std::string line = text.substr(end, text.find('\n', end) - end);
      end += line.size() + 1;
      if (last_key.empty() && squeezed(line).empty()) return;
      const std::size_t split = line.find(separator);
      if (line.starts_with('#') || split == std::string::npos ||
          line.compare(split, 2, ":=") == 0) {
        continue;
      }
      const std::string key = squeezed(line.substr(0, split));
      const std::size_t first = min(line.find_first_not_of(" \t\r", split + 1), line.size());
      values_[key] = line.substr(first, line.find_last_not_of(" \t\r") + 1 - first);
      if (key == last_key) return;
    }
    if (text.size() == most_bytes) throw Error("the header does not end within 1 MiB");
  }

  /// Of the first of the keys that it has, in any case; else empty.
  std::string text(Keys keys) const {
    for (const char* key : keys) {
      if (values_.contains(squeezed(key))) return values_.at(squeezed(key));
    }
    return "";
  }
  std::string word(Keys keys) const { return squeezed(text(keys)); }

  /// `count` of them, or none. Brackets and commas count as spaces, and "none" as no word.
  std::vector<double> numbers(Keys keys, std::size_t count) const {
    std::string value = text(keys);
    std::ranges::replace_if(
        value, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
    std::vector<double> all;
    std::istringstream words(value);
    bool is_sound = true;
    for (std::string each; words >> each;) {
      if (each == "none") continue;
      const char* last = each.data() + each.size();
      const auto parsed =
          std::from_chars(each.data() + (each[0] == '+' ? 1 : 0), last, all.emplace_back());
      is_sound = is_sound && parsed.ec == std::errc() && parsed.ptr == last;
    }
    if (is_sound && (all.empty() || all.size() == count)) return all;
    throw Error(fmt::format("the header's {} must be {} number{}", *keys.begin(), count,
                            count == 1 ? "" : "s"));
  }

  /// `count` of them, or else `fallback`, which if empty means that the key is needed.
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

  std::size_t end = 0;  ///< Where data in the same file starts.

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace headrace::volume
