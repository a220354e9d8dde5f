#include "points/io/text/text_index.hpp"

#include "points/io/parallel_pieces.hpp"
#include "points/io/text/text_cells.hpp"

namespace headrace::points::delimited {
namespace {

constexpr std::uint64_t table_piece_bytes = 2U << 20U;

std::size_t count_digits(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  return count;
}

/// Returns whether `whole` leading digits are followed by the mark and more digits.
bool is_plain_decimal(std::string_view text, std::size_t whole, char mark) {
  constexpr std::size_t longest = 40;
  return text.size() < longest && whole + 1 < text.size() && text[whole] == mark &&
         whole + 1 + count_digits(text.substr(whole + 1)) == text.size();
}

unsigned kinds_of_integer(std::string_view digits, bool is_negative) {
  constexpr std::size_t exact_digits = 15;
  unsigned kinds =
      digits.starts_with('0') && digits.size() > 1 ? CellKinds::padded : CellKinds::integer;
  if (is_negative) kinds |= CellKinds::negative;
  if (digits.size() <= exact_digits) return kinds;
  const auto size = parse_exactly<std::uint64_t>(digits);
  if (!size || *size > std::uint64_t{1} << 53U) kinds |= CellKinds::beyond_double;
  if (!size || *size > std::uint64_t{INT64_MAX} + (is_negative ? 1 : 0)) {
    kinds |= CellKinds::beyond_int64;
  }
  return size ? kinds : kinds | CellKinds::beyond_uint64;
}

/// Holds what was found in one piece.
struct PieceIndex {
  TablePiece piece;
  std::uint64_t lines = 0;
  std::uint64_t promised = 0;
  std::vector<CellKinds> kinds;  ///< There is one for each column that is examined.
  std::optional<std::size_t> cells_in_open_row;
};

/// The piece's end moves on to where the next row may start.
PieceIndex index_piece(TextSource source, const TextTable& table,
                       std::span<const std::size_t> examined, TablePiece piece) {
  std::vector<CellKinds> kinds(examined.size());
  TableRows rows(source, table, piece);
  std::optional<std::size_t> cells_in_open_row;
  for (; rows.next(); ++piece.rows) {
    if (rows.lines().lacks_line_break()) cells_in_open_row = rows.cells().size();
    if (examined.empty()) continue;
    const auto cells = rows.cells();
    for (std::size_t i = 0; i < examined.size(); ++i) {
      kinds[i].add(examined[i] < cells.size() ? cells[examined[i]] : "", table.style);
    }
  }
  piece.end = rows.lines().offset();
  return {piece, rows.lines().number() - piece.lines_before, rows.promised(), std::move(kinds),
          cells_in_open_row};
}

}  // namespace

void CellKinds::add(std::string_view cell, const NumberStyle& style) {
  if (has(word)) return;
  if (cell.starts_with('"')) cell = trimmed(unquoted(cell));
  const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
  // Most cells are digits with at most one decimal mark, which need no parsing here.
  const std::size_t whole = count_digits(digits);
  if (whole > 0 && whole == digits.size()) {
    kinds_ |= kinds_of_integer(digits, digits.size() < cell.size());
  } else if (is_plain_decimal(digits, whole, style.decimal_mark) || style.read(cell)) {
    kinds_ |= real;
  } else {
    kinds_ |= cell.empty() ? empty : (is_missing(cell) ? missing : word);
  }
}

std::optional<Scalar> CellKinds::scalar(Role role) const {
  const bool has_numbers = has(integer | padded | real);
  if (has(word) || (role != Role::standard && (has(padded) || (has(missing) && !has_numbers))) ||
      (role == Role::label && has(real | missing))) {
    return std::nullopt;
  }
  if (!has(beyond_double) || has(real)) return Scalar::float64;
  if (has(empty | missing | beyond_uint64) || (has(beyond_int64) && has(negative))) {
    return std::nullopt;
  }
  return has(beyond_int64) ? Scalar::uint64 : Scalar::int64;
}

/// Each piece is first indexed from its first line break on. If that break turns out to lie in a
/// quoted cell, or the piece has a fault, it is indexed again once its start and line are known.
TableIndex index_table(TextSource source, const TextTable& table,
                       std::span<const std::size_t> examined, int threads) {
  const auto boundary = [&](std::size_t i) { return table.offset + i * table_piece_bytes; };
  std::vector<std::optional<PieceIndex>> tried(
      divide_up(source.size() - table.offset, table_piece_bytes));
  for_each_piece(tried.size(), threads, [&](std::size_t i) {
    try {
      Lines before(source, boundary(i) - (i > 0 ? 1 : 0));
      if (i > 0) before.next();
      tried[i] = index_piece(source, table, examined, {before.offset(), boundary(i + 1)});
    } catch (const Error&) {
      tried[i].reset();
    }
  });
  TableIndex index{
      {}, 0, table.first_count.value_or(0), std::vector<CellKinds>(table.columns.size())};
  TablePiece next{table.offset, 0, table.lines_before};
  for (std::size_t i = 0; i < tried.size(); ++i) {
    next.end = boundary(i + 1);
    PieceIndex found = tried[i] && tried[i]->piece.start == next.start
                           ? *tried[i]
                           : index_piece(source, table, examined, next);
    found.piece.lines_before = next.lines_before;
    index.promised += found.promised;
    // A file that falls short of its count has been cut, perhaps within a number of its last row.
    if (found.cells_in_open_row && index.rows + found.piece.rows < index.promised) {
      --found.piece.rows;
    } else if (found.cells_in_open_row) {
      index.cells_in_open_row = found.cells_in_open_row;
    }
    if (found.piece.rows > 0) index.pieces.push_back(found.piece);
    index.rows += found.piece.rows;
    for (std::size_t k = 0; k < examined.size(); ++k) {
      index.columns[examined[k]].add(found.kinds[k]);
    }
    next = {found.piece.end, 0, next.lines_before + found.lines};
  }
  return index;
}

std::vector<TextDictionary> collect_texts(TextSource source, const TextTable& table,
                                          std::span<const TablePiece> pieces,
                                          std::span<const std::size_t> columns, int threads) {
  std::vector<TextDictionary> all(columns.size());
  if (columns.empty()) return all;
  std::vector<std::vector<TextDictionary>> parts(pieces.size());
  for_each_piece(pieces.size(), threads, [&](std::size_t piece) {
    parts[piece].resize(columns.size());
    std::string storage;
    for (TableRows rows(source, table, pieces[piece]); rows.next();) {
      const auto cells = rows.cells();
      for (std::size_t i = 0; i < columns.size() && columns[i] < cells.size(); ++i) {
        parts[piece][i].add(text_of_cell(cells[columns[i]], storage));
      }
    }
  });
  for_each_piece(columns.size(), threads, [&](std::size_t i) {
    for (auto& part : parts) {
      const TextDictionary own = std::move(part[i]);
      for (const std::string& text : own.texts()) all[i].add(text);
    }
  });
  return all;
}

}  // namespace headrace::points::delimited
