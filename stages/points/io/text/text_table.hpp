// Detects the shape of a text table of points: where it starts, its separator and its columns.
#pragma once

#include "points/io/text/text_lines.hpp"

namespace headrace::points {

struct TextColumn {
  std::string name;
  bool is_text = false;
};

struct TextTable {
  std::uint64_t offset = 0;  ///< This is the first row's offset in bytes.
  std::uint64_t lines_before = 0;
  Dialect dialect;
  std::vector<TextColumn> columns;
  bool guessed = false;  ///< The file does not name its columns.
  /// A PTS file has a count before each scan.
  std::optional<std::uint64_t> first_count;
};

/// Throws where the file could be read in more than one way. A plain table may have two columns,
/// and any names for them.
TextTable find_table(const RandomFile& file, bool is_plain);

/// Returns whether a line holds only digits, as the count before a PTS scan does.
bool is_count(std::string_view line);

}  // namespace headrace::points
