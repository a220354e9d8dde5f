// Finds out from the names of files which of their numbers counts the slices of a stack.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <filesystem>
#include <headrace/plugin.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace headrace::volume {

struct NumberedName {
  struct Number {
    std::size_t first;  ///< The digits start at this offset in the name.
    std::size_t length;
    std::int64_t value;
    std::string word;  ///< These are the letters just before the digits, in lower case.
  };

  explicit NumberedName(const std::filesystem::path& path) : file(path) {
    constexpr const char* digits = "0123456789";
    const std::string stem = path.stem();
    for (std::size_t at = stem.find_first_of(digits); at != std::string::npos;) {
      const std::size_t end = std::min(stem.find_first_not_of(digits, at), stem.size());
      std::string word;
      for (std::size_t i = at; i > 0 && std::isalpha(static_cast<unsigned char>(stem[i - 1])) != 0;
           --i) {
        word.insert(word.begin(), static_cast<char>(std::tolower(stem[i - 1])));
      }
      if (end - at <= 18) {
        numbers.push_back({at, end - at, std::stoll(stem.substr(at, end - at)), word});
      }
      at = stem.find_first_of(digits, end);
    }
  }

  /// Returns the name with # in place of the number at `index`.
  std::string pattern(std::size_t index) const {
    return masked(file.filename(), numbers[index], '#');
  }
  /// Returns the name with a slash, which no name contains, in place of every number.
  std::string without_numbers() const {
    std::string name = file.filename();
    for (std::size_t i = numbers.size(); i-- > 0;) name = masked(name, numbers[i], '/');
    return name;
  }

  std::filesystem::path file;
  std::vector<Number> numbers;

 private:
  static std::string masked(const std::string& name, const Number& number, char mask) {
    return fmt::format("{}{}{}", name.substr(0, number.first), mask,
                       name.substr(number.first + number.length));
  }
};

/// Returns the index of the number that counts slices, or nothing if the files are no stack. The
/// names must differ only in their numbers.
inline std::optional<std::size_t> slice_number_in(const std::vector<NumberedName>& names) {
  std::optional<std::size_t> best;
  std::size_t best_count = 0;
  bool is_best_weak = false;
  bool is_best_sparse = false;
  for (std::size_t i = names.front().numbers.size(); i-- > 0;) {
    const std::string& word = names.front().numbers[i].word;
    if (word == "ch" || word == "channel") continue;
    std::set<std::int64_t> values;
    for (const NumberedName& name : names) values.insert(name.numbers[i].value);
    if (values.size() == 1) continue;
    // These letters usually mark a channel, a wavelength or a time.
    const bool is_weak = word == "c" || word == "w" || word == "t";
    const bool is_sparse = *values.rbegin() - *values.begin() >= 2 * std::ssize(values);
    const bool counts_better =
        values.size() > best_count && (word == "z" || (is_best_sparse && !is_sparse));
    if (best && (is_weak || !(is_best_weak || counts_better))) continue;
    best = i;
    best_count = values.size();
    is_best_weak = is_weak;
    is_best_sparse = is_sparse;
  }
  return best;
}

/// Returns whether one number of `after` is 1 more than that of `before`, and the others are equal.
inline bool is_next_slice(const NumberedName& before, const NumberedName& after) {
  if (before.numbers.size() != after.numbers.size()) return false;
  int steps = 0;
  for (std::size_t i = 0; i < before.numbers.size(); ++i) {
    const std::int64_t step = after.numbers[i].value - before.numbers[i].value;
    if (step != 0 && step != 1) return false;
    steps += static_cast<int>(step);
  }
  return steps == 1;
}

/// Throws if a slice is missing or repeated among a stack's files.
inline void require_consecutive(const std::vector<std::filesystem::path>& files) {
  for (std::size_t i = 1; i < files.size(); ++i) {
    if (is_next_slice(NumberedName(files[i - 1]), NumberedName(files[i]))) continue;
    throw Error(fmt::format("a slice is missing or repeated between {} and {}",
                            files[i - 1].filename().string(), files[i].filename().string()));
  }
}

/// Sorts files into stacks, each in the order of its slices. A file that joins none, or for which
/// `stands_alone` is true, is a group of its own.
template <class Test>
std::vector<FileGroup> group_numbered(const std::vector<std::filesystem::path>& files,
                                      Test stands_alone) {
  std::map<std::string, std::vector<NumberedName>> families;
  for (const std::filesystem::path& file : files) {
    const NumberedName name(file);
    families[stands_alone(file) ? file.filename().string() : name.without_numbers()].push_back(
        name);
  }
  std::map<std::string, std::multimap<std::int64_t, std::filesystem::path>> stacks;
  for (const auto& [family, names] : families) {
    const std::optional<std::size_t> index = slice_number_in(names);
    for (const NumberedName& name : names) {
      stacks[index ? name.pattern(*index) : name.file.filename().string()].emplace(
          index ? name.numbers[*index].value : 0, name.file);
    }
  }
  std::vector<FileGroup> groups;
  for (const auto& [label, slices] : stacks) {
    groups.push_back({slices.size() == 1 ? slices.begin()->second.filename().string() : label, {}});
    for (const auto& slice : slices) groups.back().files.push_back(slice.second);
  }
  return groups;
}

/// `headrace info` takes more files than this as a film's frames, which would take too long to read
/// in full.
inline constexpr std::size_t most_described_slices = 8192;

}  // namespace headrace::volume
