// Parses a table with PySceneDetect's columns, also after a spreadsheet has saved it.
#include <algorithm>
#include <headrace/parse_number.hpp>

#include "video/import/list_text.hpp"
#include "video/import/listed_shots.hpp"

namespace headrace::video {
namespace {

using CsvRow = std::vector<std::string>;

/// Removes one row from `text`, and adds the lines that it takes to `line`. Returns nothing if a
/// quote is left open.
std::optional<CsvRow> take_row(std::string_view& text, char separator, std::size_t& line) {
  constexpr std::size_t most_cells = 256;
  CsvRow cells;
  for (bool has_more = true; has_more;) {
    std::string cell;
    text.remove_prefix(min(text.find_first_not_of(' '), text.size()));
    while (text.starts_with('"')) {
      const std::size_t close = text.find('"', 1);
      if (close == std::string_view::npos) return std::nullopt;
      cell += text.substr(1, close - 1);
      text.remove_prefix(close + 1);
    }
    line += std::ranges::count(cell, '\n');
    const std::size_t end = min(text.find_first_of(std::string{separator, '\n'}), text.size());
    cell += text.substr(0, end);
    has_more = end < text.size() && text[end] == separator;
    text.remove_prefix(min(end + 1, text.size()));
    if (cells.size() < most_cells) cells.emplace_back(without_blanks(cell));
  }
  ++line;
  return cells;
}

/// Takes a decimal point or a decimal comma.
std::optional<double> decimal_of(std::string_view cell) {
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  const std::optional<double> value = parse_exactly<double>(text);
  return value && *value >= 0 && *value <= most_listed_frame ? value : std::nullopt;
}

/// Takes a whole number in any way that a spreadsheet shows it, such as 1,234 or 1 234 or 1234.00.
std::optional<std::int64_t> whole_number_of(std::string_view cell) {
  const std::string marks = std::string(",.' ") + other_letter;
  std::string digits;
  while (!cell.empty()) {
    const std::string_view group = cell.substr(0, cell.find_first_of(marks));
    cell.remove_prefix(min(cell.find_first_not_of(marks, group.size()), cell.size()));
    if (!group.empty() && !is_digits(group)) return std::nullopt;
    if (digits.empty() || group.size() == 3) {
      digits += group;
    } else if (!cell.empty() || group.find_first_not_of('0') != std::string_view::npos) {
      return std::nullopt;
    }
  }
  return decimal_of(digits);
}

/// Takes H:MM:SS.mmm. Excel shortens such a time to MM:SS.m, which does not name a frame.
std::optional<double> clock_seconds_of(std::string_view cell) {
  const auto hours = decimal_of(take_until(cell, ':'));
  const auto minutes = decimal_of(take_until(cell, ':'));
  const auto seconds = decimal_of(cell);
  if (!hours || !minutes || !seconds) return std::nullopt;
  return 3600 * *hours + 60 * *minutes + *seconds;
}

/// The columns that give one end of a shot. One that the table lacks lies past all cells.
struct PlaceColumns {
  PlaceColumns(const CsvRow& header, const std::string& side) {
    const auto column = [&](const std::string& name) -> std::size_t {
      const auto found = std::ranges::find(header, name, letters_of);
      return found != header.end() ? found - header.begin() : SIZE_MAX;
    };
    frame = column(side + "frame");
    seconds = column(side + "timeseconds");
    timecode = column(side + "timecode");
    source = side == "start" ? column("timecode") : SIZE_MAX;
  }

  static std::string_view cell(const CsvRow& row, std::size_t column) {
    return column < row.size() ? row[column] : std::string_view();
  }

  /// Returns the place that the first filled column gives. A frame's number is as the row has it.
  std::optional<ListedPlace> place(const CsvRow& row, std::size_t line) const {
    const auto required = [&](std::size_t column, auto value, const char* what) {
      if (!value) refuse_line(line, fmt::format("{} is not {}", excerpt_of(row[column]), what));
      return *value;
    };
    if (!cell(row, frame).empty()) {
      return AtFrame{required(frame, whole_number_of(row[frame]), "a frame number")};
    }
    if (!cell(row, seconds).empty()) {
      return AtSeconds{required(seconds, decimal_of(row[seconds]), "a number of seconds")};
    }
    const std::size_t last = cell(row, timecode).empty() ? source : timecode;
    if (cell(row, last).empty()) return std::nullopt;
    const std::string& text = row[last];
    const std::optional<double> time = clock_seconds_of(text);
    if (is_timecode(text) && (!time || last == source)) return AtTimecode{text};
    // Some programs write a drop-frame timecode with a point before the frames.
    if (is_timecode(text) && text.size() == std::string_view("HH:MM:SS.FF").size()) {
      refuse_line(line, fmt::format("{} may end in frames or in hundredths of a second; write a "
                                    "timecode as HH:MM:SS:FF, and a time with three decimals",
                                    excerpt_of(text)));
    }
    return AtSeconds{required(last, time, "a time as H:MM:SS.mmm, or a timecode as HH:MM:SS:FF")};
  }

  std::vector<double> times(const CsvRow& row) const {
    std::vector<double> all;
    if (const auto time = decimal_of(cell(row, seconds))) all.push_back(*time);
    if (const auto time = clock_seconds_of(cell(row, timecode))) all.push_back(*time);
    return all;
  }

  std::size_t frame;
  std::size_t seconds;
  std::size_t timecode;  ///< PySceneDetect gives this name to a time as H:MM:SS.mmm.
  std::size_t source;    ///< This is Headrace's column of source timecodes.
};

/// Start frames count from 1, and an end frame is the shot's last. Before version 0.6,
/// PySceneDetect counted from 0, and ended each shot on the next one's start frame.
void count_from_zero(std::vector<ListedShot>& shots) {
  const auto number = [](const std::optional<ListedPlace>& place) {
    const AtFrame* frame = place ? std::get_if<AtFrame>(&*place) : nullptr;
    return frame != nullptr ? frame->number : -1;
  };
  const auto is_apart = [&](const ListedShot& shot, const ListedShot& next) {
    return number(shot.end) != number(next.first);
  };
  if (!shots.empty() && number(shots.front().first) == 0 &&
      std::ranges::adjacent_find(shots, is_apart) == shots.end()) {
    return;
  }
  for (ListedShot& shot : shots) {
    if (number(shot.first) == 0) refuse_line(shot.line, "Start Frame counts from 1, and this is 0");
    if (AtFrame* frame = std::get_if<AtFrame>(&shot.first)) --frame->number;
  }
}

/// A spreadsheet's error values, such as #REF! and #N/A, start as a comment does.
bool is_comment(std::string_view cell) {
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  const auto is_prose = [](char letter) {
    return letter == ' ' || (letter >= 'a' && letter <= 'z');
  };
  return cell.starts_with('#') &&
         (std::ranges::none_of(cell, is_capital) || std::ranges::any_of(cell, is_prose));
}

ListedShots parse_rows(std::string_view text, char separator, std::size_t line,
                       const CsvRow& header) {
  const PlaceColumns start(header, "start");
  const PlaceColumns end(header, "end");
  ListedShots list;
  while (!text.empty()) {
    const std::size_t own_line = line;
    const std::optional<CsvRow> row = take_row(text, separator, line);
    if (!row) refuse_line(own_line, "a quote is left open");
    if (*row == header) continue;
    if (is_comment(row->front())) {
      if (std::ranges::any_of(*row, is_digits)) list.stray_lines.push_back(own_line);
      continue;
    }
    if (separator == ',' && is_digits(PlaceColumns::cell(*row, header.size()))) {
      refuse_line(
          own_line,
          "the row has more cells than the header; put quotes round a number that has a comma");
    }
    const std::optional<ListedPlace> first = start.place(*row, own_line);
    const std::optional<ListedPlace> after = end.place(*row, own_line);
    if (first) {
      list.shots.push_back({.line = own_line,
                            .first = *first,
                            .end = after,
                            .times = start.times(*row),
                            .timecode = std::string(PlaceColumns::cell(*row, start.source))});
    } else if (after) {
      refuse_line(own_line, "the shot has an end, but no start");
    } else if (std::ranges::any_of(*row, is_digits)) {
      list.stray_lines.push_back(own_line);
    }
  }
  count_from_zero(list.shots);
  return list;
}

}  // namespace

std::optional<ListedShots> parse_csv(std::string_view text) {
  // A title or a row of cut times may stand above the header.
  constexpr std::size_t last_header_line = 100;
  for (std::size_t line = 1; line <= last_header_line; ++line) {
    const std::string_view candidate = take_until(text, '\n');
    std::optional<std::pair<char, CsvRow>> best;
    // A table of one column gets the first of these, so that its numbers may have commas.
    for (const char separator : {';', ',', '\t', '|'}) {
      std::string_view rest = candidate;
      std::size_t lines = 0;
      CsvRow header = take_row(rest, separator, lines).value_or(CsvRow());
      const PlaceColumns start(header, "start");
      if (std::min({start.frame, start.seconds, start.timecode}) < header.size() &&
          (!best || header.size() > best->second.size())) {
        best.emplace(separator, std::move(header));
      }
    }
    if (best) return parse_rows(text, best->first, line + 1, best->second);
  }
  return std::nullopt;
}

}  // namespace headrace::video
