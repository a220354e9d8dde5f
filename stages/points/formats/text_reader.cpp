// Tables of points as text: XYZ, CSV and PTS.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "points/formats/text_lines.hpp"

namespace headrace::points {
namespace {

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

bool is_count(std::string_view line) {
  return line.find_first_not_of("0123456789") == std::string_view::npos;
}

class TextReader final : public PointReader {
 public:
  TextReader(const std::filesystem::path& path, bool salvage) : file_(path) {
    if (path.extension() == ".csv" || path.extension() == ".CSV") layout.format = "csv";
    Lines lines = find_table();
    std::uint64_t promised = 0;
    // A PTS file has a count before each scan.
    const std::uint64_t rows = rows_.survey(lines, UINT64_MAX, [&](std::string_view line) {
      if (is_count(line) && counted_) promised += whole_number(line, lines);
      return is_row(line);
    });
    settle_count(max(promised + first_count_, rows), rows, salvage);
  }

  std::size_t pieces() const override { return rows_.pieces(); }

  void read(std::size_t piece, PointSink& sink) const override {
    const auto parse = [&](std::span<const std::string_view> cells, std::byte* record,
                           const Lines& where) {
      while (cells.size() > columns_.size() && cells.back().empty()) {
        cells = cells.first(cells.size() - 1);
      }
      // A remark at the end may have spaces in it, or be missing.
      if (cells.size() < needed_ ||
          (cells.size() != columns_.size() && columns_.back() && dialect_.separator != '\t') ||
          (cells.size() > columns_.size() && columns_.back())) {
        where.fail(fmt::format("it has {} values, and the table has {} columns", cells.size(),
                               columns_.size()));
      }
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (columns_[i]) {
          parse_into(*columns_[i], i < cells.size() ? cells[i] : "", dialect_, record, where);
        }
      }
      return true;
    };
    rows_.read(file_, piece, dialect_, layout.stride, sink, parse,
               [&](std::string_view line) { return is_row(line); });
  }

 private:
  bool is_row(std::string_view line) const { return !counted_ || !is_count(line); }

  /// Passes over titles, reads the header if there is one, and returns the place of the first row.
  Lines find_table() {
    constexpr std::uint64_t most_titles = 200;
    Lines lines(file_);
    std::string header;
    for (Lines start = lines; lines.number() < most_titles;
         start = Lines(file_, lines.offset(), lines.number())) {
      const auto line = lines.next();
      if (!line) break;
      if (line->empty()) continue;
      const Shape shape = shape_of(*line);
      if (!line->starts_with('#') && !line->starts_with("//") && starts_table(shape, lines)) {
        dialect_ = shape.dialect;
        name_columns(header, start);
        return start;
      }
      if (is_count(*line)) {
        counted_ = true;
        first_count_ = whole_number(*line, lines);
      } else {
        header = line->substr(min(line->find_first_not_of("#/ "), line->size()));
      }
    }
    if (lines.number() == most_titles || !name_empty_table(header)) {
      throw Error("no line near its start holds three numbers, so this is no table of points");
    }
    return lines;
  }

  /// A title can hold numbers too, but then the next line is not like it.
  static bool starts_table(const Shape& shape, Lines after) {
    if (shape.numbers < 3) return false;
    const auto next = after.next_filled();
    return shape.numbers == shape.cells || !next ||
           (shape_of(*next).numbers >= 3 && shape.dialect.split(*next).size() == shape.cells) ||
           (shape.dialect.separator != ' ' &&
            shape_of(*next).dialect.separator == shape.dialect.separator);
  }

  bool name_empty_table(const std::string& header) {
    for (const char separator : {',', ';', ' '}) {
      if (try_names(Dialect{separator}.split(header), {})) return true;
    }
    return counted_ && try_names({"x", "y", "z"}, {});
  }

  void name_columns(const std::string& header, Lines rows) {
    constexpr int rows_to_judge = 100;
    std::vector<std::vector<double>> values;
    std::vector<bool> is_text;
    for (int row = 0; row < rows_to_judge; ++row) {
      const auto line = rows.next_filled();
      if (!line) break;
      const auto cells = dialect_.split(*line);
      values.resize(row == 0 ? cells.size() : values.size());
      for (std::size_t i = 0; i < min(cells.size(), values.size()); ++i) {
        if (const auto number = dialect_.number(cells[i])) values[i].push_back(*number);
        if (row == 0) is_text.push_back(false);
        if (values[i].empty() && !cells[i].empty()) is_text[i] = true;
      }
    }
    while (
        values.back().empty() && !is_text.back() &&
        dialect_.split(header).size() <= values.size() &&
        (dialect_.split(header).size() < values.size() || header.ends_with(dialect_.separator))) {
      values.pop_back();  // Each line ends with a separator.
      is_text.pop_back();
    }
    for (const char separator : {dialect_.separator, ' ', ','}) {
      auto names = Dialect{separator}.split(header);
      while (!names.empty() && names.back().empty()) names.pop_back();
      if (names.size() == values.size() && try_names(names, is_text)) return;
      if (names.size() == values.size() && separator != ' ') {
        throw Error(
            fmt::format("the header \"{:.60}\" does not say which columns are x, y and z", header));
      }
    }
    const std::vector<std::string> guesses = guess_names(values, is_text);
    layout.columns_guessed = true;
    if (!try_names({guesses.begin(), guesses.end()}, is_text)) {
      throw Error("fewer than three columns are numbers");
    }
  }

  /// x, y and z, and then the usual orders: intensity, colour, or both.
  static std::vector<std::string> guess_names(const std::vector<std::vector<double>>& values,
                                              const std::vector<bool>& is_text) {
    std::vector<std::size_t> numeric;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!is_text[i]) numeric.push_back(i);
      names.push_back(fmt::format("column_{}", i + 1));
    }
    const auto all = [&](std::size_t column, auto test) {
      return column < numeric.size() && std::ranges::all_of(values[numeric[column]], test);
    };
    const auto is_level = [](double value) {
      return value >= 0 && value <= 65535 && value == std::floor(value);
    };
    const auto is_colour = [&](std::size_t first) {
      return all(first, is_level) && all(first + 1, is_level) && all(first + 2, is_level);
    };
    std::vector<const char*> usual = {"x", "y", "z"};
    const bool has_alpha = is_colour(3) && all(6, [](double value) { return value == 255; }) &&
                           !all(5, [](double value) { return value == 255; });
    if (numeric.size() == 4 || (is_colour(4) && !has_alpha)) usual.push_back("intensity");
    if (is_colour(usual.size())) usual.insert(usual.end(), {"red", "green", "blue"});
    for (std::size_t i = 0; i < min(usual.size(), numeric.size()); ++i) {
      names[numeric[i]] = usual[i];
    }
    return names;
  }

  bool try_names(const std::vector<std::string_view>& names, const std::vector<bool>& is_text) {
    const PointLayout blank = layout;
    columns_.clear();
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (i < is_text.size() && is_text[i]) {
        layout.left_out.push_back(fmt::format("the text of \"{}\"", names[i]));
        columns_.emplace_back();
        continue;
      }
      Field& field = layout.add(std::string(names[i]), Scalar::float64);
      field.untyped = true;
      columns_.emplace_back(field.slot);
      needed_ = dialect_.separator == '\t' ? 3 : i + 1;  // A line's last tabs are trimmed away.
    }
    try {
      settle_names();
    } catch (const Error&) {
      layout = blank;
    }
    return !layout.fields.empty();
  }

  RandomFile file_;
  Dialect dialect_;
  TextRows rows_;
  std::vector<std::optional<Slot>> columns_;  ///< Nothing for one of text.
  std::size_t needed_ = 0;
  bool counted_ = false;
  std::uint64_t first_count_ = 0;
};

}  // namespace
}  // namespace headrace::points

HEADRACE_PLUGIN(points, registry) {
  registry.add(headrace::point_format<headrace::points::TextReader>(
      "text", {".asc", ".csv", ".pts", ".tsv", ".txt", ".xyz"}));
}
