#include "pipeline/problems.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>

namespace headrace {
namespace {

/// Swapping two neighbouring letters counts as one edit, and case is ignored.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return strncasecmp(&a[i - 1], &b[j - 1], 1) == 0;
  };
  std::vector edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = edits[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min(
          {edits[i - 1][j - 1] + (same(i, j) ? 0 : 1), edits[i - 1][j] + 1, edits[i][j - 1] + 1});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        best = std::min(best, edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

}  // namespace

void Problems::add(const Location& where, std::string message) {
  // The number is limited, since each problem may cost a search for the name that was meant.
  constexpr std::size_t most_problems = 50;
  std::pair problem(where, std::move(message));
  // A bad param is met once for each stage that uses it.
  if (std::ranges::count(found_, problem) == 0) found_.push_back(std::move(problem));
  if (found_.size() < most_problems) return;
  throw PipelineError(fmt::format("{}\n{}: after {} problems, no more are listed", report(),
                                  printable(where.source), most_problems));
}

void Problems::stop(const Location& where, std::string message) {
  add(where, std::move(message));
  throw PipelineError(report());
}

void Problems::throw_if_any() {
  if (!found_.empty()) throw PipelineError(report());
}

std::string Problems::report() {
  std::ranges::sort(found_);
  std::vector<std::string> lines;
  lines.reserve(found_.size());
  for (const auto& [where, message] : found_) {
    const std::string place =
        where.line == 0 ? "" : fmt::format(":{}:{}", where.line, where.column);
    lines.push_back(printable(fmt::format("{}{}: {}", where.source, place, message)));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known) {
  constexpr std::size_t longest_shown = 80;
  constexpr std::size_t most_listed = 40;
  name = name.substr(0, longest_shown);
  const std::string opening = fmt::format("unknown {} \"{}\"", what, name);
  if (known.empty()) return opening + "; there are none";

  const auto distance = [&](std::string_view other) {
    other = other.substr(0, longest_shown);
    // "gray" is a near miss for "video.gray".
    return std::min(edit_distance(name, other),
                    edit_distance(name, other.substr(other.find('.') + 1)));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::max<std::size_t>(2, name.size() / 3)) {
    return fmt::format("{}; did you mean \"{}\"?", opening, nearest);
  }
  // The message lists the names that contain this one, or else all names. If those are too many, it
  // lists only the ones without a dot.
  std::vector<std::string> choices = known;
  std::erase_if(choices,
                [&](const std::string& other) { return other.find(name) == std::string::npos; });
  if (choices.empty()) choices = known;
  if (choices.size() > most_listed) {
    std::erase_if(choices,
                  [](const std::string& other) { return other.find('.') != std::string::npos; });
  }
  if (choices.empty() || choices.size() > most_listed) {
    return fmt::format("{}; it is like none of the {}", opening, known.size());
  }
  return fmt::format("{}; choose from {}", opening, fmt::join(choices, ", "));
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
