#include "points/io/text/text_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace headrace::points {
namespace {

constexpr std::size_t buffer_size = 256U << 10U;
constexpr std::size_t longest_line = 64U << 10U;

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

template <class T>
std::optional<T> parse(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return (line.starts_with('#') && !line.starts_with("#N/A")) || line.starts_with("//");
}

Lines::Lines(const RandomFile& file, std::uint64_t offset, std::uint64_t lines_before, Keep keep)
    : file_(&file), buffer_start_(offset), number_(lines_before), keep_(keep) {
  if (offset != 0) return;
  const std::string mark = file.opening(3);
  if (mark == "\xef\xbb\xbf") buffer_start_ = mark.size();
  if (mark.starts_with("\xff\xfe") || mark.starts_with("\xfe\xff")) {
    throw Error("the text is UTF-16; save it as UTF-8");
  }
}

std::optional<std::string_view> Lines::next() {
  if (buffer_.size() - at_ <= longest_line + 2 && buffer_start_ + buffer_.size() < file_->size()) {
    buffer_start_ += std::exchange(at_, 0);
    buffer_ =
        file_->text(buffer_start_, min<std::uint64_t>(buffer_size, file_->size() - buffer_start_));
  }
  if (at_ == buffer_.size()) return std::nullopt;
  const std::string_view rest = std::string_view(buffer_).substr(at_, longest_line + 2);
  const std::size_t length =
      std::ranges::find_if(rest, [](char letter) { return letter == '\n' || letter == '\r'; }) -
      rest.begin();
  ++number_;
  if (length > longest_line) fail("it is over 65,536 bytes long, so this is no table of points");
  at_ += min(rest.size(), length + (rest.substr(length).starts_with("\r\n") ? 2 : 1));
  return keep_ == Keep::nothing ? trimmed(rest.substr(0, length)) : rest.substr(0, length);
}

std::optional<std::string_view> Lines::next_data_line() {
  while (const auto line = next()) {
    // Spreadsheets leave rows of bare separators, and DOS a last control-Z.
    const char* filler = keep_ == Keep::empty_rows ? " \x1a" : ",;\t \x1a";
    if (line->find_first_not_of(filler) != std::string_view::npos && !is_comment(*line)) {
      return line;
    }
  }
  return std::nullopt;
}

void Lines::fail(const std::string& cause) const {
  throw Error(fmt::format("line {}: {}", number_, cause));
}

void Dialect::split(std::string_view line, std::vector<std::string_view>& cells) const {
  cells.clear();
  const auto ends_cell = [&](char letter) {
    return separator == ' ' ? is_blank(letter) : letter == separator;
  };
  for (bool more = true; more;) {
    while (!line.empty() && line.front() == ' ') line.remove_prefix(1);
    const std::size_t quoted = line.starts_with('"') ? min(line.find('"', 1), line.size()) : 0;
    const std::size_t length =
        std::find_if(line.begin() + quoted, line.end(), ends_cell) - line.begin();
    std::string_view cell = trimmed(line.substr(0, length));
    if (separator != ' ' || !cell.empty()) {
      if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
        cell = cell.substr(1, cell.size() - 2);
      }
      cells.push_back(cell);
    }
    more = length < line.size();
    line.remove_prefix(min(length + 1, line.size()));
  }
}

std::vector<std::string_view> Dialect::split(std::string_view line) const {
  std::vector<std::string_view> cells;
  split(line, cells);
  return cells;
}

std::optional<double> Dialect::number(std::string_view cell) const {
  if (!decimal_comma || cell.find(',') == std::string_view::npos) return parse<double>(cell);
  std::array<char, 64> pointed{};
  if (cell.size() > pointed.size() || cell.ends_with(',')) return std::nullopt;
  std::ranges::replace_copy(cell, pointed.begin(), ',', '.');
  return parse<double>({pointed.data(), cell.size()});
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 7> marks = {"",     "NA",   "N/A", "n/a",
                                                     "#N/A", "NULL", "null"};
  return std::ranges::find(marks, cell) != marks.end();
}

std::uint64_t whole_number(std::string_view text, const Lines& where) {
  if (const auto number = parse<std::uint64_t>(text)) return *number;
  where.fail(fmt::format("\"{:.40}\" is not a count", text));
}

std::uint64_t TextRows::index_rows(Lines& lines, std::uint64_t most, const IsRow& is_row) {
  constexpr std::size_t piece_text = 2U << 20U;
  keep_ = lines.keep();
  std::uint64_t rows = 0;
  for (Piece here{lines.offset(), lines.number(), 0}; rows < most;
       here = {lines.offset(), lines.number(), 0}) {
    const auto line = lines.next_data_line();
    if (!line) break;
    if (is_row && !is_row(*line)) continue;
    if (rows++ == 0 || here.offset - pieces_.back().offset > piece_text) pieces_.push_back(here);
    ++pieces_.back().rows;
  }
  return rows;
}

void TextRows::read(const RandomFile& file, std::size_t piece, const Dialect& dialect,
                    std::size_t stride, PointSink& sink, const Parse& parse,
                    const IsRow& is_row) const {
  Lines lines(file, pieces_[piece].offset, pieces_[piece].lines_before, keep_);
  std::vector<std::string_view> cells;
  for (std::size_t left = pieces_[piece].rows; left > 0;) {
    const std::size_t rows = clamp<std::size_t>((8U << 20U) / stride, 1, left);
    std::byte* records = sink.room(rows);
    for (std::size_t filled = 0; filled < rows;) {
      const auto line = lines.next_data_line();
      if (!line) throw Error("the file changed while it was being read");
      if (is_row && !is_row(*line)) continue;
      dialect.split(*line, cells);
      parse(cells, records + filled++ * stride, lines);
    }
    sink.commit(rows);
    left -= rows;
  }
}

void parse_into(const Slot& slot, std::string_view cell, const Dialect& dialect, std::byte* record,
                const Lines& where) {
  visit(slot.scalar, [&](auto zero) {
    using T = decltype(zero);
    std::optional<T> value;
    if constexpr (std::is_integral_v<T>) value = parse<T>(cell);
    if (const auto real =
            value ? std::nullopt
                  : (is_missing(cell) ? std::optional<double>(NAN) : dialect.number(cell))) {
      const bool fits = std::is_floating_point_v<T> ||
                        (*real == std::floor(*real) &&
                         *real >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
                         *real < static_cast<double>(std::numeric_limits<T>::max()) + 1);
      if (fits) value = static_cast<T>(*real);
    }
    if (!value) {
      where.fail(fmt::format("\"{:.40}\" is not a number{}", cell,
                             slot.is_real() ? "" : " of its column's type"));
    }
    std::memcpy(record + slot.offset, &*value, sizeof(T));
  });
}

}  // namespace headrace::points
