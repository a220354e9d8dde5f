#include "pipeline/problems.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace headrace {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j]));
      const std::size_t best = std::min({diagonal + (same ? 0 : 1), row[j] + 1, row[j + 1] + 1});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

void Problems::add(const Location& where, std::string message) {
  found_.emplace_back(where, std::move(message));
}

void Problems::stop(const Location& where, std::string message) {
  add(where, std::move(message));
  std::ranges::sort(found_);
  throw PipelineError(report());
}

void Problems::throw_if_any() {
  if (found_.empty()) return;
  std::ranges::sort(found_);
  throw PipelineError(report());
}

std::string Problems::report() const {
  std::vector<std::string> lines;
  for (const auto& [where, message] : found_) {
    const std::string place = where.line == 0 ? "" : fmt::format(":{}:{}", where.line, where.column);
    lines.push_back(printable(fmt::format("{}{}: {}", where.source, place, message)));
  }
  // A bad param is met once for each stage that uses it.
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known) {
  constexpr std::size_t longest_shown = 80;
  constexpr std::size_t most_listed = 12;
  name = name.substr(0, longest_shown);
  const std::string opening = fmt::format("unknown {} \"{}\"", what, name);
  if (known.empty()) return opening + "; there are none";

  const auto distance = [&](std::string_view other) {
    other = other.substr(0, longest_shown);
    // "gray" is a near miss for "video.gray".
    return std::min(edit_distance(name, other), edit_distance(name, other.substr(other.find('.') + 1)));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) > std::max<std::size_t>(2, name.size() / 3) && known.size() <= most_listed) {
    return fmt::format("{}; choose from {}", opening, fmt::join(known, ", "));
  }
  return fmt::format("{}; did you mean \"{}\"?", opening, nearest);
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char letter : text) {
    if (letter < ' ' || letter == 0x7f) {
      shown += fmt::format("\\x{:02x}", letter);
    } else {
      shown += static_cast<char>(letter);
    }
  }
  return shown;
}

}  // namespace headrace
