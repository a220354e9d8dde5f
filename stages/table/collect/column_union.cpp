#include "table/collect/column_union.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

namespace headrace::table {
namespace {

/// These bits say what a column's type must be able to hold.
namespace needs {
constexpr unsigned sign = 1;        ///< A negative integer.
constexpr unsigned all_digits = 2;  ///< An integer that a double would round.
constexpr unsigned top_bit = 4;     ///< An integer that only an unsigned type holds.
constexpr unsigned fraction = 8;
constexpr unsigned text = 16;
}  // namespace needs

/// A cell is a number only if it is written as programs write numbers, so 007 and +44 are text.
unsigned needs_of(std::string_view cell) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const bool is_negative = cell.starts_with('-');
  const std::string_view digits = cell.substr(is_negative ? 1 : 0);
  if (digits.empty()) return needs::text;
  if (digits == "inf" || digits == "nan" || digits == "NaN" || cell == "-0") {
    return needs::fraction;
  }
  if (!is_digit(digits[0]) && digits[0] != '.') return needs::text;
  if (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) return needs::text;
  if (!std::ranges::all_of(digits, is_digit)) {
    return parse_exactly<double>(digits) ? needs::fraction : needs::text;
  }
  constexpr std::uint64_t top = std::uint64_t{1} << 63U;
  const auto size = parse_exactly<std::uint64_t>(digits);
  if (!size || (is_negative && *size > top)) return needs::text;
  return (is_negative ? needs::sign : 0U) | (!is_negative && *size >= top ? needs::top_bit : 0U) |
         (*size > std::uint64_t{1} << 53U ? needs::all_digits : 0U);
}

std::vector<std::string> distinct_names(const std::vector<std::string>& header) {
  std::unordered_set<std::string> taken = {ColumnUnion::first_name};
  std::unordered_map<std::string, int> repeats;
  std::vector<std::string> names;
  names.reserve(header.size());
  for (const std::string& given : header) {
    const std::string base = given.empty() ? fmt::format("column_{}", names.size() + 1) : given;
    std::string name = base;
    while (!taken.insert(name).second) name = fmt::format("{}_{}", base, ++repeats[base] + 1);
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace

std::size_t ColumnUnion::place_of(const std::string& name) {
  const auto [place, is_new] = places_.try_emplace(name, seen_.size());
  if (is_new) seen_.push_back({name});
  if (seen_.size() > most_csv_columns) throw Error("the files have over 16,384 columns in all");
  return place->second;
}

std::vector<std::size_t> ColumnUnion::add_header(const CsvReader& file) {
  std::vector<std::size_t> places;
  places.reserve(file.header().size());
  for (const std::string& name : distinct_names(file.header())) places.push_back(place_of(name));
  return places;
}

std::vector<std::size_t> ColumnUnion::places_of(const CsvReader& file) const {
  std::vector<std::size_t> places;
  for (const std::string& name : distinct_names(file.header())) {
    if (!places_.contains(name)) file.refuse("the file changed while it was being read");
    places.push_back(places_.at(name));
  }
  return places;
}

void ColumnUnion::add_row(std::span<const std::size_t> places, std::span<const CsvCell> cells) {
  ++rows_;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    Seen& column = seen_[places[index]];
    const std::string_view cell = cells[index].trimmed();
    if (cell.empty()) continue;
    const unsigned kinds = needs_of(cell);
    column.kinds |= cells[index].is_quoted ? needs::text : kinds;
    ++column.cells;
    if (kinds != needs::text) ++column.numbers;
  }
}

void ColumnUnion::add(const ColumnUnion& later) {
  rows_ += later.rows_;
  for (const Seen& other : later.seen_) {
    const std::size_t place = place_of(other.name);
    seen_[place].kinds |= other.kinds;
    seen_[place].cells += other.cells;
    seen_[place].numbers += other.numbers;
  }
}

/// Only a double can be NaN, which stands for an empty cell.
bool ColumnUnion::is_real(const Seen& column) const {
  return (column.kinds & needs::fraction) != 0 || column.cells < rows_;
}

bool ColumnUnion::is_text(const Seen& column) const {
  const auto has = [&](unsigned need) { return (column.kinds & need) != 0; };
  return has(needs::text) || (is_real(column) && has(needs::all_digits)) ||
         (has(needs::sign) && has(needs::top_bit));
}

std::vector<Column> ColumnUnion::columns() const {
  std::vector<Column> columns;
  columns.reserve(seen_.size());
  for (const Seen& each : seen_) {
    const Scalar integer = (each.kinds & needs::top_bit) != 0 ? Scalar::uint64 : Scalar::int64;
    columns.push_back(is_text(each) ? Column::of_texts(each.name, {})
                                    : Column{each.name, is_real(each) ? Scalar::float64 : integer});
  }
  return columns;
}

std::vector<std::string> ColumnUnion::numbers_as_text() const {
  std::vector<std::string> names;
  for (const Seen& each : seen_) {
    if (is_text(each) && 2 * each.numbers > each.cells) names.push_back(each.name);
  }
  return names;
}

}  // namespace headrace::table
