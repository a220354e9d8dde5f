#include "video/fixity/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <headrace/wording.hpp>
#include <map>
#include <set>

namespace headrace::video {
namespace {

using Verdict = Comparison::Verdict;
using FrameList = std::span<const FrameChecksum>;

std::string count_and_verb(std::size_t count, const char* thing, const char* one,
                           const char* many) {
  return fmt::format("{} {}", counted(count, thing), count == 1 ? one : many);
}

/// Lists the first few names, for a message.
std::string first_few(std::span<const std::string> names) {
  constexpr std::size_t most = 8;
  return fmt::format("({}{})", fmt::join(names.first(min(names.size(), most)), ", "),
                     names.size() > most ? " and more" : "");
}

/// Returns the numbers of the frames that differ, when frames have been lost or added. After the
/// start that agrees, no frame can be told by its place, so it differs if its hash is not listed.
std::vector<std::int64_t> unlisted_frames(FrameList found, FrameList listed,
                                          std::int64_t& first_change) {
  const auto is_same = [](const FrameChecksum& a, const FrameChecksum& b) {
    return a.md5 == b.md5;
  };
  const std::size_t head = std::ranges::mismatch(found, listed, is_same).in1 - found.begin();
  first_change =
      head < found.size() ? found[head].number : (found.empty() ? 0 : found.back().number + 1);
  std::set<Md5> known;
  for (const FrameChecksum& frame : listed.subspan(head)) known.insert(frame.md5);
  std::vector<std::int64_t> numbers;
  for (const FrameChecksum& frame : found.subspan(head)) {
    if (!known.contains(frame.md5)) numbers.push_back(frame.number);
  }
  return numbers;
}

Comparison with_frames(const std::vector<std::int64_t>& numbers) {
  Comparison comparison{Verdict::different, ""};
  for (const std::int64_t number : numbers) {
    if (comparison.frames.empty() || comparison.frames.back()[1] + 1 != number) {
      comparison.frames.push_back({number, number});
    }
    comparison.frames.back()[1] = number;
  }
  std::vector<std::string> spans;
  spans.reserve(comparison.frames.size());
  for (const auto& [first, last] : comparison.frames) {
    spans.push_back(first == last ? std::to_string(first) : fmt::format("{} to {}", first, last));
  }
  if (!numbers.empty()) {
    comparison.summary =
        count_and_verb(numbers.size(), "frame", "differs ", "differ ") + first_few(spans);
  }
  return comparison;
}

}  // namespace

Comparison compare_frames(FrameList found, FrameList listed, bool is_whole) {
  if (!found.empty() && !listed.empty() && found.front().bytes != listed.front().bytes) {
    return {Verdict::incomparable,
            fmt::format("its pictures have another size or pixel format: {} bytes, and not {}",
                        fmt::group_digits(listed.front().bytes),
                        fmt::group_digits(found.front().bytes))};
  }
  if (is_whole && found.size() != listed.size()) {
    std::int64_t first_change = 0;
    Comparison comparison = with_frames(unlisted_frames(found, listed, first_change));
    comparison.summary =
        fmt::format("the master has {} frames and the list {}, and they part at frame {}{}{}",
                    fmt::group_digits(found.size()), fmt::group_digits(listed.size()), first_change,
                    comparison.summary.empty() ? "" : "; ", comparison.summary);
    return comparison;
  }
  std::vector<std::int64_t> numbers;
  for (std::size_t row = 0; row < found.size(); ++row) {
    const std::size_t place = is_whole ? row : found[row].number;
    if (place >= listed.size() || listed[place].md5 != found[row].md5) {
      numbers.push_back(found[row].number);
    }
  }
  if (numbers.empty()) {
    return {Verdict::same, count_and_verb(found.size(), "frame", "matches", "match")};
  }
  return with_frames(numbers);
}

Comparison compare_files(std::span<const FileChecksum> found,
                         std::span<const FileChecksum> listed) {
  std::map<std::pair<std::string_view, std::size_t>, std::string_view> by_name;
  for (const FileChecksum& file : found) by_name[{file.name, file.hex.size()}] = file.hex;
  std::vector<std::string> different;
  std::vector<std::string> missing;
  for (const FileChecksum& file : listed) {
    const auto own = by_name.find({file.name, file.hex.size()});
    if (own == by_name.end()) {
      missing.push_back(file.name);
    } else if (own->second != file.hex) {
      different.push_back(file.name);
    }
  }
  std::vector<std::string> parts;
  if (!different.empty()) {
    parts.push_back(
        count_and_verb(different.size(), "file", "has another checksum ", "have other checksums ") +
        first_few(different));
  }
  if (!missing.empty()) {
    parts.push_back(count_and_verb(missing.size(), "file", "is missing ", "are missing ") +
                    first_few(missing));
  }
  if (parts.empty()) {
    return {Verdict::same, count_and_verb(listed.size(), "file", "matches", "match")};
  }
  different.insert(different.end(), missing.begin(), missing.end());
  return {Verdict::different, fmt::format("{}", fmt::join(parts, "; ")), {}, different};
}

std::string describe_unlisted(std::span<const FileChecksum> found,
                              std::span<const FileChecksum> listed) {
  std::set<std::string_view> names;
  for (const FileChecksum& file : listed) names.insert(file.name);
  std::vector<std::string> unlisted;
  for (const FileChecksum& file : found) {
    if (names.insert(file.name).second) unlisted.push_back(file.name);
  }
  return unlisted.empty() ? ""
                          : count_and_verb(unlisted.size(), "file", "is not in ", "are not in ") +
                                "the list " + first_few(unlisted);
}

}  // namespace headrace::video
