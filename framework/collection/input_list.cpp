#include "collection/input_list.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <climits>
#include <fstream>
#include <iostream>
#include <sstream>

#include "pipeline/problems.hpp"

namespace headrace {
namespace {

/// Strips the spaces and quotes that editors and file managers put around a path, unless they are
/// part of the file's name. Returns an empty string for a blank line or a comment.
std::string path_in_line(std::string line) {
  std::error_code error;
  if (std::filesystem::exists(line, error)) return line;
  line.erase(line.find_last_not_of(" \t") + 1).erase(0, line.find_first_not_of(" \t"));
  if (line.starts_with("# ") || line == "#") return "";
  const bool is_quoted = line.size() > 1 && line.front() == line.back() &&
                         (line.front() == '"' || line.front() == '\'');
  return is_quoted ? line.substr(1, line.size() - 2) : line;
}

}  // namespace

std::vector<std::string> read_input_list(const std::string& file) {
  const auto refuse = [&](const std::string& cause) {
    return UsageError(fmt::format("{}: {}", file == "-" ? "standard input" : file, cause));
  };
  std::ifstream named;
  if (file != "-") named.open(file);
  std::istream& in = file == "-" ? std::cin : named;
  std::string text;
  for (std::array<char, PATH_MAX> chunk{}; in.read(chunk.data(), chunk.size()).gcount() > 0;) {
    text.append(chunk.data(), in.gcount());
    // These bytes come early in almost any binary file, so a film is not read to its end.
    if (std::string_view(chunk.data(), in.gcount()).find_first_of("\x01\x02\x03\x04") !=
            std::string::npos ||
        text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
      throw refuse("not a list of paths in UTF-8");
    }
  }
  if (!in.eof()) throw refuse(std::generic_category().message(errno));
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  const bool has_lines = text.find('\0') == std::string::npos;
  if (has_lines) std::ranges::replace(text, '\r', '\n');
  std::vector<std::string> paths;
  std::istringstream entries(text);
  for (std::string entry; std::getline(entries, entry, has_lines ? '\n' : '\0');) {
    if (has_lines) entry = path_in_line(std::move(entry));
    if (!entry.empty()) paths.push_back(std::move(entry));
  }
  return paths;
}

Shard Shard::parse(const std::string& text) {
  std::istringstream in(text);
  Shard shard;
  char slash = 0;
  if (text.find_first_not_of("0123456789/") != std::string::npos ||
      !(in >> shard.index >> slash >> shard.count) || !in.eof() || shard.index >= shard.count) {
    throw UsageError(fmt::format("--shard takes I/N, with I from 0 to N - 1, not \"{}\"", text));
  }
  return shard;
}

bool Shard::has(const FoundInput& input) const {
  // Shards may start at different times, so what the output folder holds must not count.
  const bool is_renamed = input.series && !input.series->listed_name.empty();
  const std::string& name = is_renamed ? input.series->listed_name : input.name;
  return XXH3_64bits(name.data(), name.size()) % count == index;
}

}  // namespace headrace
