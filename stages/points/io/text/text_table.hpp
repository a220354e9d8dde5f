// Works out how a table of points was typed: where it starts, how it is separated, what its columns
// are.
#pragma once

#include "points/io/text/text_lines.hpp"

namespace headrace::points {

struct TextColumn {
  std::string name;
  bool is_text = false;
};

struct TextTable {
  std::uint64_t offset = 0;  ///< Of the first row.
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

bool is_count(std::string_view line);

}  // namespace headrace::points
