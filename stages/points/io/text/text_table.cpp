// Finds the first row of a table among its titles, and its separator.
#include "points/io/text/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "points/io/text/text_columns.hpp"
#include "points/io/usual_names.hpp"

namespace headrace::points::delimited {
namespace {

/// An earlier separator wins a tie, since the later ones are more common within cells.
constexpr std::array<char, 5> separators = {';', '\t', '|', ',', ' '};

/// Describes a line under one separator.
struct LineShape {
  LineShape(std::string_view line, char separator) : dialect{separator} {
    const auto all = dialect.split(line);
    cells = all.size();
    bool has_groups = false;
    for (const std::string_view& cell : all) {
      const auto numeral = read_numeral(cell);
      // After three plain numbers, the spaces in 255 255 255 separate colours and not thousands.
      const bool is_spaced = numeral && cell.find(' ') != std::string_view::npos;
      const bool may_group = separator == ';' || numbers < 3 || has_groups;
      const bool is_number = numeral && (!is_spaced || (separator != ',' && may_group));
      has_groups = has_groups || (is_number && is_spaced);
      const bool is_value = is_number || is_missing(cell);
      numbers += is_number ? 1 : 0;
      values += is_value && !cell.empty() ? 1 : 0;
      if (&cell == all.data()) starts_with_word = !is_value;
      if (!is_value && cell.find_first_not_of("0123456789+-eE.,;| \t") == std::string_view::npos) {
        broken += std::ssize(cell);
      }
    }
  }

  Dialect dialect;
  std::size_t cells = 0;
  std::size_t numbers = 0;
  std::size_t values = 0;  ///< This counts the marks for missing values too.
  /// This counts the letters of cells that look like several numbers, or parts of them.
  std::ptrdiff_t broken = 0;
  bool starts_with_word = false;
};

/// Picks the separator that gives the lines enough values and breaks the fewest numbers.
char best_separator(std::span<const std::string> lines, std::size_t least_axes) {
  return *std::ranges::max_element(separators, {}, [&](char separator) {
    std::pair<std::size_t, std::ptrdiff_t> score;
    for (const std::string& line : lines) {
      const LineShape shape(line, separator);
      score.first += min(shape.values, least_axes);
      score.second -= shape.broken;
    }
    return score;
  });
}

/// Returns whether the cells from `first` on count 0, 1, 2, as pandas names an array's columns. A
/// cell before them heads pandas' index.
bool is_counting(std::string_view line, const Dialect& dialect, std::size_t first) {
  const auto cells = dialect.split(line);
  if (dialect.separator == ' ' || cells.size() < first + 2 ||
      (first > 0 && dialect.number(cells[0]))) {
    return false;
  }
  for (std::size_t i = first; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - first)) return false;
  }
  return true;
}

/// Returns whether `line` can be a row under `header`: it has as many cells, and each is a number
/// or missing.
bool is_row_under(std::string_view header, std::string_view line) {
  return std::ranges::any_of(separators, [&](char separator) {
    const auto cells = Dialect{separator}.split(line);
    return cells.size() > 1 && cells.size() == split_names(header, separator).size() &&
           std::ranges::all_of(
               cells, [](std::string_view cell) { return is_missing(cell) || read_numeral(cell); });
  });
}

/// Returns whether each axis has a number or is missing, and not all of them are empty.
bool has_coordinates(std::span<const std::string_view> cells, std::span<const std::size_t> axes) {
  const auto is_value = [&](std::size_t i) {
    return i < cells.size() && (is_missing(cells[i]) || read_numeral(cells[i]));
  };
  return std::ranges::all_of(axes, is_value) &&
         std::ranges::any_of(axes, [&](std::size_t i) { return !cells[i].empty(); });
}

Header read_title(std::string_view line) {
  line.remove_prefix(min(line.find_first_not_of("#/ "), line.size()));
  Header best{std::string(line), {}};
  for (const char separator : separators) {
    Names names = split_names(line, separator);
    const std::size_t axes = find_axes(names).count();
    if (axes > best.axes) best = {std::string(line), std::move(names), separator, axes};
  }
  return best;
}

class TableFinder {
 public:
  TableFinder(TextSource source, const TableRequest& request)
      : source_(source), request_(request), least_axes_(request.is_plain ? 2 : 3) {
    if (!request.columns.empty()) axes_ = axis_indices(asked_names(request));
  }

  TextTable find() {
    const bool has_rows = skip_titles();
    if (!has_rows && titles_.header.axes < least_axes_ && !table_.first_count &&
        (request_.columns.empty() || !at_end_ || titles_.count > 1)) {
      throw Error(
          fmt::format("no line near its start holds {} numbers, so this is no table of points",
                      request_.is_plain ? "two" : "three"));
    }
    if (!has_rows && !at_end_) throw Error("no line near its header holds a number");
    const std::vector<std::string> lines = first_rows(Lines::any_separator);
    const Header& header = titles_.header;
    const auto suits_header = [&](const std::string& line) {
      return LineShape(line, header.separator).cells >= least_axes_;
    };
    const bool follows_header = header.axes >= least_axes_ && header.separator != ' ' &&
                                2 * std::ranges::count_if(lines, suits_header) > std::ssize(lines);
    table_.dialect = {follows_header ? header.separator : best_separator(lines, least_axes_)};
    table_.keeps_empty_rows = request_.is_plain && table_.dialect.separator != ' ';
    name_columns(table_, titles_, first_rows(table_.dialect.separator), request_);
    return table_;
  }

 private:
  /// Moves the table's start to its first row. Returns false if there is none.
  bool skip_titles() {
    constexpr std::uint64_t most_titles = 200;
    for (Lines lines(source_); lines.number() < most_titles;) {
      table_.offset = lines.offset();
      table_.lines_before = lines.number();
      const auto record = lines.next_record(Lines::any_separator);
      at_end_ = !record;
      if (at_end_) return false;
      const std::string line(*record);
      if (trimmed(line).empty()) continue;
      if (is_count(line)) {
        table_.first_count = whole_number(trimmed(line), lines);
      } else if (is_first_row(line, lines)) {
        return true;
      } else if (!is_filler(line)) {
        add_title(line);
      }
    }
    return false;
  }

  void add_title(const std::string& line) {
    Header title = read_title(line);
    titles_.last = title.text;
    ++titles_.count;
    if (title.axes < min(max<std::size_t>(titles_.header.axes, 2), least_axes_)) return;
    if (title.axes >= least_axes_) {
      table_.header = line;
      if (request_.columns.empty()) axes_ = axis_indices(title.names);
    }
    titles_.header = std::move(title);
  }

  bool is_first_row(const std::string& line, const Lines& after) const {
    const LineShape shape(line, best_separator({&line, 1}, least_axes_));
    if (is_comment(line)) return is_row_despite_hash(line, shape.dialect);
    const bool may_be_names = is_counting(line, shape.dialect, 0);
    if (request_.is_plain && !may_be_names && is_row_under(titles_.last, line)) return true;
    const bool has_axes = has_coordinates(shape.dialect.split(line), axes_);
    if (!table_.header.empty()) return shape.numbers > 0 || (has_axes && !is_rule(line));
    if (shape.values < 2 || is_counting(line, shape.dialect, 1)) return false;
    if (may_be_names && shape.numbers >= least_axes_) {
      after.fail(
          "it may be a point, or pandas' names for the columns; put a line of names, such as "
          "x,y,z, before it or in its place");
    }
    // A title can hold numbers too, but a header follows it, or it starts with a word and is unlike
    // the line after it.
    const std::string next(Lines(after).next_data_line().value_or(""));
    const bool precedes_header = read_title(next).axes >= least_axes_ &&
                                 LineShape(next, shape.dialect.separator).numbers < least_axes_;
    if (shape.starts_with_word && precedes_header) return false;
    const bool is_like_next = shape.dialect.split(next).size() == shape.cells;
    if (has_axes) return shape.numbers > 0;
    // A header may have numbers among its names, such as wavelengths.
    if (shape.starts_with_word && shape.dialect.separator != ' ' && read_title(line).axes == 3) {
      return false;
    }
    if (shape.numbers >= least_axes_) {
      return next.empty() || !shape.starts_with_word || is_like_next;
    }
    // A mistyped first number, such as 12.5m, must be reported and not skipped as a title.
    const bool starts_mistyped = shape.numbers + 1 == shape.cells && starts_like_number(line);
    return shape.numbers > 0 && shape.cells >= least_axes_ &&
           (!shape.starts_with_word || starts_mistyped) && is_like_next;
  }

  static bool starts_like_number(std::string_view line) {
    const std::size_t first = line.find_first_not_of("+-.(\" \t");
    return first < line.size() && std::isdigit(static_cast<unsigned char>(line[first])) != 0;
  }

  static bool is_rule(std::string_view line) {
    return line.find_first_not_of("-,;|\t ") == std::string_view::npos;
  }

  /// Until the axes are known, only a spreadsheet's error makes such a line a row.
  bool is_row_despite_hash(std::string_view line, const Dialect& dialect) const {
    const std::array<std::size_t, 3> first = {0, 1, 2};
    return is_hash_row(
        line, dialect,
        axes_.empty() ? std::span(first).first(least_axes_) : std::span<const std::size_t>(axes_));
  }

  /// Returns the rows by which the table is judged.
  std::vector<std::string> first_rows(char separator) const {
    constexpr std::size_t most_rows = 1000;
    constexpr std::size_t most_bytes = 256U << 10U;
    std::vector<std::string> rows;
    Lines lines(source_, table_.offset, table_.lines_before);
    while (rows.size() < most_rows &&
           (rows.empty() || lines.offset() - table_.offset < most_bytes)) {
      const auto line = lines.next_record(separator);
      if (!line) break;
      if (is_filler(*line) || *line == table_.header || is_count(*line)) continue;
      // The table's first line is known to be a row.
      const bool is_known = rows.empty() && separator == Lines::any_separator;
      if (is_comment(*line) && !is_known && !is_row_despite_hash(*line, table_.dialect)) continue;
      rows.emplace_back(*line);
    }
    return rows;
  }

  TextSource source_;
  const TableRequest& request_;
  std::size_t least_axes_;
  std::vector<std::size_t> axes_;  ///< This is empty until the user or a header names the axes.
  Titles titles_;
  TextTable table_;
  bool at_end_ = false;
};

}  // namespace

bool is_count(std::string_view line) {
  return std::ranges::all_of(trimmed(line),
                             [](char letter) { return letter >= '0' && letter <= '9'; });
}

bool is_filler(std::string_view line) {
  return line.find_first_not_of(",;|\t \"\x1a") == std::string_view::npos;  // DOS ends with 1A.
}

bool is_hash_row(std::string_view line, const Dialect& dialect, std::span<const std::size_t> axes) {
  line.remove_prefix(min(line.find_first_not_of(' '), line.size()));
  if (!line.starts_with('#') || line.starts_with("# ")) return false;
  const auto cells = dialect.split(line);
  // Between spaces, ### frames a comment.
  return (dialect.separator != ' ' || !line.starts_with("##")) && has_coordinates(cells, axes);
}

TextTable find_table(TextSource source, const TableRequest& request) {
  return TableFinder(source, request).find();
}

}  // namespace headrace::points::delimited
