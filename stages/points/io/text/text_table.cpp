#include "points/io/text/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace headrace::points {
namespace {

using Names = std::vector<std::string>;

constexpr std::array<Dialect, 5> dialects = {
    {{';', true}, {'\t', true}, {' ', true}, {','}, {'|', true}}};

struct LineShape {
  Dialect dialect;
  std::size_t cells = 0;
  std::size_t numbers = 0;
};

/// Picks the dialect that finds the most numbers in a line, and the first one in a tie.
LineShape shape_of(std::string_view line) {
  LineShape best;
  for (const Dialect& dialect : dialects) {
    const auto cells = dialect.split(line);
    const std::size_t numbers = std::ranges::count_if(
        cells, [&](std::string_view cell) { return dialect.number(cell).has_value(); });
    if (numbers > best.numbers) best = {dialect, cells.size(), numbers};
  }
  return best;
}

/// If spaces separate the names, a unit in brackets belongs to the name before it.
Names split_names(std::string_view header, char separator) {
  Names names;
  for (const std::string_view word : Dialect{separator}.split(header)) {
    if (separator != ' ' || word.find_first_of("([") != 0) names.emplace_back(word);
  }
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

/// Returns those of the names that stand for x, y and z.
Names axes_among(const Names& names) {
  PointLayout layout;
  for (const std::string& name : names) layout.add(name, Scalar::uint8);
  give_usual_names(layout);
  Names axes;
  for (const char* axis : {"x", "y", "z"}) {
    const Field* field = layout.find(axis);
    if (field == nullptr) break;
    axes.push_back(names.at(field->slot.offset));
  }
  return axes;
}

/// Returns the line's names if enough axes are among them, and otherwise none.
Names axis_names(std::string_view line, std::size_t least_axes) {
  for (const char separator : {';', '\t', ',', '|', ' '}) {
    Names names = split_names(line, separator);
    if (axes_among(names).size() >= least_axes) return names;
  }
  return {};
}

/// Returns whether `line` can be a row under `header`: it has as many cells, and each is a number
/// or missing.
bool is_row_under(std::string_view header, std::string_view line) {
  return std::ranges::any_of(dialects, [&](const Dialect& dialect) {
    const auto cells = dialect.split(line);
    return cells.size() > 1 && cells.size() == split_names(header, dialect.separator).size() &&
           std::ranges::all_of(cells, [&](std::string_view cell) {
             return is_missing(cell) || dialect.number(cell);
           });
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

/// A title can hold three numbers too, but it starts with a word, and is unlike the line after it.
bool starts_table(std::string_view line, const LineShape& shape, Lines after,
                  std::size_t least_axes) {
  if (shape.numbers < least_axes || is_counting(line, shape.dialect, 1)) return false;
  if (is_counting(line, shape.dialect, 0)) {
    after.fail(
        "it may be a point, or pandas' names for the columns; put a line of names, such as x,y,z, "
        "before it or in its place");
  }
  const auto next = after.next_data_line();
  return !next || shape.dialect.number(shape.dialect.split(line).front()) ||
         shape.dialect.split(*next).size() == shape.cells;
}

/// Holds the numbers of the table's first rows, by column.
struct ColumnSample {
  ColumnSample(Lines lines, TextTable& table) {
    constexpr std::size_t rows_to_judge = 100;
    std::vector<std::string> rows;
    LineShape best;
    for (auto line = lines.next_data_line(); line && rows.size() < rows_to_judge;
         line = lines.next_data_line()) {
      const LineShape shape = shape_of(rows.emplace_back(*line));
      if (shape.numbers > best.numbers) best = shape;
    }
    table.dialect = best.dialect;
    starts_quoted = !rows.empty() && rows.front().starts_with('"');
    for (const std::string& row : rows) add(table.dialect.split(row), table.dialect);
  }

  void add(const std::vector<std::string_view>& cells, const Dialect& dialect) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].empty()) continue;
      numbers.resize(max(numbers.size(), i + 1));
      words.resize(numbers.size());
      if (const auto number = dialect.number(cells[i])) {
        numbers[i].push_back(*number);
      } else if (!is_missing(cells[i])) {
        ++words[i];
      }
    }
  }

  bool is_text(std::size_t column) const {
    return column < words.size() && words[column] > 0 && words[column] >= numbers[column].size();
  }

  std::vector<std::vector<double>> numbers;
  std::vector<std::size_t> words;
  bool starts_quoted = false;
};

/// Guesses that the columns are x, y and z, followed by intensity, colour, or both.
Names guess_names(const ColumnSample& sample, bool is_plain) {
  std::vector<std::size_t> numeric;
  Names names;
  for (std::size_t i = 0; i < sample.numbers.size(); ++i) {
    const bool is_indent = numeric.empty() && sample.numbers[i].empty() && sample.words[i] == 0;
    if (!sample.is_text(i) && !is_indent) numeric.push_back(i);
    names.push_back(is_indent ? "" : fmt::format("column_{}", i + 1));
  }
  const auto all = [&](std::size_t column, auto test) {
    return column < numeric.size() && std::ranges::all_of(sample.numbers[numeric[column]], test);
  };
  const auto is_whole = [](double value) { return value == std::floor(value); };
  const auto is_level = [&](double value) {
    return value >= 0 && value <= 65535 && is_whole(value);
  };
  const auto is_colour = [&](std::size_t first) {
    return all(first, is_level) && all(first + 1, is_level) && all(first + 2, is_level);
  };
  const auto is_opaque = [](double value) { return value == 255; };
  // Surveyors' lists start with a point number, and may put northing before easting.
  const bool numbered = numeric.size() >= 4 && all(0, is_whole) && !all(1, is_whole) &&
                        !all(2, is_whole) &&
                        (!is_plain || std::ranges::is_sorted(sample.numbers[numeric[0]]));
  if (numbered || sample.is_text(0)) {
    throw Error(
        "the first column seems to name the points; add a line that names the columns, such as "
        "point,y,x,z");
  }
  std::vector<const char*> usual = {"x", "y", "z"};
  const bool has_alpha = is_colour(3) && all(6, is_opaque) && !all(5, is_opaque);
  if (numeric.size() == 4 || (is_colour(4) && !has_alpha)) usual.push_back("intensity");
  if (is_colour(usual.size())) usual.insert(usual.end(), {"red", "green", "blue"});
  for (std::size_t i = 0; i < min(usual.size(), numeric.size()); ++i) names[numeric[i]] = usual[i];
  return names;
}

void name_columns(TextTable& table, const Lines& rows, Names names, const std::string& last_title,
                  bool is_plain) {
  const ColumnSample sample(rows, table);
  const std::size_t width = sample.numbers.size();
  const bool is_spaced = table.dialect.separator == ' ';
  const auto with_row_names = [&](Names given) {  // R's header has no cell for the row names.
    if (sample.starts_quoted && given.size() + 1 == width) given.insert(given.begin(), "");
    return given;
  };
  const Names titles = with_row_names(split_names(last_title, table.dialect.separator));
  if (!names.empty()) {
    names = with_row_names(names);
  } else if (titles.size() == width && is_plain) {
    names = titles;
  } else if (titles.size() == width && !is_spaced) {
    throw Error(
        fmt::format("the header \"{:.60}\" does not say which columns are x, y and z", last_title));
  } else {
    names = guess_names(sample, is_plain);
    table.guessed = true;
  }
  if (names.size() > width && is_spaced) {
    throw Error(
        fmt::format("the header has {} names and the rows {} values; write each name as one word",
                    names.size(), width));
  }
  const Names axes = axes_among(names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    table.columns.push_back(
        {names[i], sample.is_text(i) && std::ranges::count(axes, names[i]) == 0});
  }
}

}  // namespace

bool is_count(std::string_view line) {
  return trimmed(line).find_first_not_of("0123456789") == std::string_view::npos;
}

TextTable find_table(const RandomFile& file, bool is_plain) {
  constexpr std::uint64_t most_titles = 200;
  const std::size_t least_axes = is_plain ? 2 : 3;
  TextTable table;
  Lines lines(file, 0, 0, Lines::Keep::tabs);
  Names names;
  std::string title;
  while (lines.number() < most_titles) {
    table.offset = lines.offset();
    table.lines_before = lines.number();
    const auto line = lines.next();
    if (!line && (!names.empty() || table.first_count)) {
      for (const std::string& name : names.empty() ? Names{"x", "y", "z"} : names) {
        table.columns.push_back({name});
      }
      return table;
    }
    if (!line) break;
    if (trimmed(*line).empty()) continue;
    const LineShape shape = is_comment(*line) ? LineShape() : shape_of(*line);
    if (is_count(*line)) {
      table.first_count = whole_number(trimmed(*line), lines);
    } else if ((is_plain && is_row_under(title, *line) && !is_counting(*line, shape.dialect, 0)) ||
               (names.empty() ? starts_table(*line, shape, lines, least_axes)
                              : shape.numbers > 0)) {
      name_columns(table, Lines(file, table.offset, table.lines_before, lines.keep()), names, title,
                   is_plain);
      return table;
    } else {
      title = line->substr(min(line->find_first_not_of("#/ "), line->size()));
      if (Names found = axis_names(title, least_axes); !found.empty()) names = std::move(found);
    }
  }
  throw Error(fmt::format("no line near its start holds {} numbers, so this is no table of points",
                          is_plain ? "two" : "three"));
}

}  // namespace headrace::points
