#include "points/formats/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace headrace::points {
namespace {

using Names = std::vector<std::string>;

struct Shape {
  Dialect dialect;
  std::size_t cells = 0;
  std::size_t numbers = 0;
};

/// The dialect that finds the most numbers in a line; the first of equals.
Shape shape_of(std::string_view line) {
  Shape best;
  for (const Dialect dialect : {Dialect{';', true}, Dialect{'\t', true}, Dialect{' ', true},
                                Dialect{','}, Dialect{'|', true}}) {
    const auto cells = dialect.split(line);
    const std::size_t numbers = std::ranges::count_if(
        cells, [&](std::string_view cell) { return dialect.number(cell).has_value(); });
    if (numbers > best.numbers) best = {dialect, cells.size(), numbers};
  }
  return best;
}

/// Between spaces, a unit in brackets belongs to the name before it.
Names split_names(std::string_view header, char separator) {
  Names names;
  for (const std::string_view word : Dialect{separator}.split(header)) {
    if (separator != ' ' || word.find_first_of("([") != 0) names.emplace_back(word);
  }
  while (!names.empty() && names.back().empty()) names.pop_back();
  return names;
}

/// The line's names if x, y and z are among them, by any of their usual names.
Names axis_names(std::string_view line) {
  for (const char separator : {';', '\t', ',', '|', ' '}) {
    Names names = split_names(line, separator);
    PointLayout layout;
    for (const std::string& name : names) layout.add(name, Scalar::float64);
    if (give_usual_names(layout)) return names;
  }
  return {};
}

/// A title can hold three numbers too, but it starts with a word, and is unlike the line after it.
bool starts_table(std::string_view line, const Shape& shape, Lines after, bool is_plain) {
  if (shape.numbers < (is_plain ? 2 : 3) || line.starts_with(",0,1")) {
    return false;  // As pandas names columns.
  }
  const auto next = after.next_filled();
  return !next || shape.dialect.number(shape.dialect.split(line).front()) ||
         shape.dialect.split(*next).size() == shape.cells;
}

/// The first rows' numbers, by column.
struct Sample {
  Sample(Lines lines, TextTable& table) {
    constexpr std::size_t rows_to_judge = 100;
    std::vector<std::string> rows;
    Shape best;
    for (auto line = lines.next_filled(); line && rows.size() < rows_to_judge;
         line = lines.next_filled()) {
      const Shape shape = shape_of(rows.emplace_back(*line));
      if (shape.numbers > best.numbers) best = shape;
    }
    table.dialect = best.dialect;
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
};

/// x, y and z, and then the usual orders: intensity, colour, or both.
Names guess_names(const Sample& sample) {
  std::vector<std::size_t> numeric;
  Names names;
  for (std::size_t i = 0; i < sample.numbers.size(); ++i) {
    if (!sample.is_text(i)) numeric.push_back(i);
    names.push_back(fmt::format("column_{}", i + 1));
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
  const bool numbered =
      numeric.size() >= 4 && all(0, is_whole) && !all(1, is_whole) && !all(2, is_whole);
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
  const Sample sample(rows, table);
  const std::size_t width = sample.numbers.size();
  Names titles = split_names(last_title, table.dialect.separator);
  if (names.empty() && titles.size() == width && table.dialect.separator != ' ') {
    if (!is_plain) {
      throw Error(fmt::format("the header \"{:.60}\" does not say which columns are x, y and z",
                              last_title));
    }
    names = std::move(titles);

  } else if (names.empty()) {
    names = guess_names(sample);
    table.guessed = true;
  } else if (names.size() > width && table.dialect.separator == ' ') {
    throw Error(
        fmt::format("the header has {} names and the rows {} values; write each name as one word",
                    names.size(), width));
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    table.columns.push_back({names[i], sample.is_text(i)});
  }
}

}  // namespace

bool is_count(std::string_view line) {
  return line.find_first_not_of("0123456789") == std::string_view::npos;
}

TextTable find_table(const RandomFile& file, bool is_plain) {
  constexpr std::uint64_t most_titles = 200;
  TextTable table;
  Lines lines(file);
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
    if (line->empty()) continue;
    const Shape shape =
        line->starts_with('#') || line->starts_with("//") ? Shape() : shape_of(*line);
    if (is_count(*line)) {
      table.first_count = whole_number(*line, lines);
    } else if (names.empty() ? starts_table(*line, shape, lines, is_plain) : shape.numbers > 0) {
      name_columns(table, Lines(file, table.offset, table.lines_before), names, title, is_plain);
      return table;
    } else {
      title = line->substr(min(line->find_first_not_of("#/ "), line->size()));
      if (Names found = axis_names(title); !found.empty()) names = std::move(found);
    }
  }
  throw Error(fmt::format("no line near its start holds {} numbers, so this is no table of points",
                          is_plain ? "two" : "three"));
}

}  // namespace headrace::points
