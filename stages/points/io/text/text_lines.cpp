#include "points/io/text/text_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace headrace::points {
namespace {

constexpr std::size_t buffer_size = 256U << 10U;
constexpr std::size_t longest_line = 64U << 10U;

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

/// Returns the place of the quote that closes the one at `open`, or `npos`.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t at = text.find('"', open + 1);
  while (at < text.size() - 1 && text[at + 1] == '"') at = text.find('"', at + 2);
  return at;
}

/// Returns the place of the first of two letters from `at` on, or the text's size. It looks at
/// eight letters at a time, since cells are too short for a call of `memchr` to pay.
std::size_t find_either(std::string_view text, std::size_t at, unsigned char one,
                        unsigned char other) {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101;
  const auto zero_bytes = [](std::uint64_t word) { return (word - ones) & ~word & (ones << 7U); };
  for (; at + 8 <= text.size(); at += 8) {
    const auto word = load_unaligned<std::uint64_t>(reinterpret_cast<const std::byte*>(&text[at]));
    const std::uint64_t found = zero_bytes(word ^ (ones * one)) | zero_bytes(word ^ (ones * other));
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
  const auto is_either = [&](unsigned char letter) { return letter == one || letter == other; };
  while (at < text.size() && !is_either(text[at])) ++at;
  return at;
}

bool separates(char letter, char separator) {
  if (separator == Lines::any_separator) return std::string_view(",;\t|").find(letter) < 4;
  return separator == ' ' ? is_blank(letter) : letter == separator;
}

/// Returns whether a cell's edge comes first in these letters, apart from spaces.
template <class Iterator>
bool at_cell_edge(Iterator at, Iterator end, char separator) {
  while (at != end && *at == ' ' && separator != ' ') ++at;
  return at == end || *at == '\r' || *at == '\n' || separates(*at, separator);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') || line.starts_with("//");
}

std::string_view unquoted(std::string_view cell) {
  const bool is_quoted = cell.starts_with('"') && closing_quote(cell, 0) == cell.size() - 1;
  return is_quoted ? cell.substr(1, cell.size() - 2) : cell;
}

std::string TextSource::text(std::uint64_t offset, std::uint64_t most) const {
  most = min(most, size() - offset);
  return file_ != nullptr ? file_->text(offset, most) : std::string(text_.substr(offset, most));
}

Lines::Lines(TextSource source, std::uint64_t offset, std::uint64_t lines_before)
    : source_(source), buffer_start_(offset), number_(lines_before), first_line_(lines_before) {
  if (offset != 0) return;
  const std::string mark = source.text(0, 3);
  if (mark == "\xef\xbb\xbf") buffer_start_ = mark.size();
  if (mark.starts_with("\xff\xfe") || mark.starts_with("\xfe\xff")) {
    throw Error("the text is UTF-16; save it as UTF-8");
  }
}

/// Makes sure that the buffer holds the next line. Returns false at the file's end.
bool Lines::start_line() {
  if (buffer_.size() - at_ <= longest_line + 2 && buffer_start_ + buffer_.size() < source_.size()) {
    buffer_start_ += std::exchange(at_, 0);
    buffer_ = source_.text(buffer_start_, buffer_size);
    feed_ = return_ = quote_ = 0;
  }
  if (at_ == buffer_.size()) return false;
  first_line_ = ++number_;
  return true;
}

/// Remembering the result spares a search to the buffer's end on each line, for a letter that the
/// file does not have.
std::size_t Lines::find(char letter, std::size_t& known) const {
  if (known <= at_) known = min(std::string_view(buffer_).find(letter, at_), buffer_.size());
  return known;
}

std::size_t Lines::line_end() { return min(find('\n', feed_), find('\r', return_)); }

/// Returns where the record ends whose first line ends at `end`.
std::size_t Lines::record_end(std::size_t end, char separator) {
  const std::string_view text = std::string_view(buffer_).substr(at_, longest_line + 2);
  if (text.starts_with("# ") || text.starts_with("//")) return end;
  end -= at_;
  for (std::size_t at = text.find('"'); at < end; at = text.substr(0, end).find('"', at + 1)) {
    // A quote within a cell is an ordinary letter, such as the sign for inches.
    if (!at_cell_edge(std::make_reverse_iterator(text.begin() + at), text.rend(), separator)) {
      continue;
    }
    at = closing_quote(text, at);
    if (at < end) continue;
    if (at >= text.size() || !at_cell_edge(text.begin() + at + 1, text.end(), separator)) {
      if (separator == any_separator) break;
      fail("a cell opens a quote that is never closed");
    }
    for (; end < at; ++end) {
      number_ += text[end] == '\n' || (text[end] == '\r' && text[end + 1] != '\n') ? 1 : 0;
    }
    end = min(text.find_first_of("\r\n", at), text.size());
  }
  return at_ + end;
}

std::string_view Lines::take(std::size_t end) {
  if (end - at_ > longest_line) fail("it is over 65,536 bytes long, so this is no table of points");
  const std::string_view text = buffer_;
  const std::string_view line = text.substr(at_, end - at_);
  lacks_line_break_ = end == text.size();
  at_ = min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  return line;
}

std::optional<std::string_view> Lines::next() {
  if (!start_line()) return std::nullopt;
  return trimmed(take(line_end()));
}

std::optional<std::string_view> Lines::next_record(char separator) {
  if (!start_line()) return std::nullopt;
  const std::size_t end = line_end();
  return take(find('"', quote_) < end ? record_end(end, separator) : end);
}

std::optional<std::string_view> Lines::next_data_line() {
  while (const auto line = next()) {
    // DOS leaves a last control-Z.
    if (line->find_first_not_of(",;\t \x1a") != std::string_view::npos && !is_comment(*line)) {
      return line;
    }
  }
  return std::nullopt;
}

void Lines::fail(const std::string& cause) const {
  const bool quotes_zeros = cause.find('\0') != std::string::npos;
  throw Error(fmt::format("line {}: {}", first_line_,
                          quotes_zeros ? "it has bytes of 0, so the file is damaged" : cause));
}

void Dialect::split_raw(std::string_view line, std::vector<std::string_view>& cells) const {
  cells.clear();
  const char one = separator;
  const char other = separator == ' ' ? '\t' : separator;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    while (at < line.size() && line[at] == ' ') ++at;
    const std::size_t start = at;
    if (at < line.size() && line[at] == '"') at = min(closing_quote(line, at), line.size());
    at = find_either(line, at, one, other);
    const std::string_view cell = trimmed({line.data() + start, at - start});
    if (one != ' ' || !cell.empty()) cells.emplace_back(cell.data(), cell.size());
  }
}

void Dialect::split(std::string_view line, std::vector<std::string_view>& cells) const {
  split_raw(line, cells);
  for (std::string_view& cell : cells) {
    if (cell.starts_with('"')) cell = unquoted(cell);
  }
}

std::vector<std::string_view> Dialect::split(std::string_view line) const {
  std::vector<std::string_view> cells;
  split(line, cells);
  return cells;
}

std::optional<double> Dialect::number(std::string_view cell) const {
  if (!decimal_comma || cell.find(',') == std::string_view::npos) {
    return parse_exactly<double>(cell);
  }
  std::array<char, 64> pointed{};
  if (cell.size() > pointed.size() || cell.ends_with(',')) return std::nullopt;
  std::ranges::replace_copy(cell, pointed.begin(), ',', '.');
  return parse_exactly<double>({pointed.data(), cell.size()});
}

bool is_missing(std::string_view cell) {
  if (cell.empty()) return true;
  for (const std::string_view mark : {"NA", "N/A", "n/a", "NULL", "null", "<Null>", "None", "-",
                                      "--", "#N/A", "#NV", "#N/D", "#N/B"}) {
    if (cell == mark) return true;
  }
  // Errors are spelled in the spreadsheet's language, and a narrow column is saved as ####.
  if (cell.starts_with('#')) {
    return cell.ends_with('!') || cell.ends_with('?') ||
           (cell.starts_with("###") && cell.ends_with('#'));
  }
  // LibreOffice writes Err:502, and Microsoft's C library 1.#QNAN.
  return cell.starts_with("Err:") || cell.starts_with("1.#") || cell.starts_with("-1.#");
}

std::uint64_t whole_number(std::string_view text, const Lines& where) {
  if (const auto number = parse_exactly<std::uint64_t>(text)) return *number;
  where.fail(fmt::format("\"{:.40}\" is not a count", text));
}

std::uint64_t TextRows::index_rows(Lines& lines, std::uint64_t most, const Look& look) {
  constexpr std::size_t piece_text = 2U << 20U;
  std::uint64_t rows = 0;
  for (Piece here{lines.offset(), lines.number(), 0}; rows < most;
       here = {lines.offset(), lines.number(), 0}) {
    const auto line = lines.next_data_line();
    if (!line || (lines.lacks_line_break() && most != UINT64_MAX && rows + 1 < most)) break;
    if (look) look(*line);
    if (rows++ == 0 || here.offset - pieces_.back().offset > piece_text) pieces_.push_back(here);
    ++pieces_.back().rows;
  }
  return rows;
}

void TextRows::read(const RandomFile& file, std::size_t piece, const Dialect& dialect,
                    std::size_t stride, PointSink& sink, const Parse& parse) const {
  Lines lines(file, pieces_[piece].offset, pieces_[piece].lines_before);
  std::vector<std::string_view> cells;
  for (std::size_t left = pieces_[piece].rows; left > 0;) {
    const std::size_t rows = clamp<std::size_t>((8U << 20U) / stride, 1, left);
    std::byte* records = sink.room(rows);
    for (std::size_t filled = 0; filled < rows;) {
      const auto line = lines.next_data_line();
      if (!line) throw Error("the file changed while it was being read");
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
    if constexpr (std::is_integral_v<T>) value = parse_exactly<T>(cell);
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
