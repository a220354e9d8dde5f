// Goes through a whole table before its points are read, to find its pieces and columns' types.
#pragma once

#include "points/io/text/text_dictionary.hpp"
#include "points/io/text/text_rows.hpp"

namespace headrace::points::delimited {

/// Records which kinds of cell a column has.
class CellKinds {
 public:
  enum Kind : std::uint16_t {
    empty = 1U << 0U,
    missing = 1U << 1U,  ///< This is a mark such as NA.
    word = 1U << 2U,
    integer = 1U << 3U,
    padded = 1U << 4U,  ///< This is an integer such as 007.
    real = 1U << 5U,    ///< This is any other number.
    negative = 1U << 6U,
    /// These three are integers beyond what a double, an int64 and a uint64 hold exactly.
    beyond_double = 1U << 7U,
    beyond_int64 = 1U << 8U,
    beyond_uint64 = 1U << 9U,
  };

  void add(std::string_view cell, const NumberStyle& style);
  void add(CellKinds other) { kinds_ |= other.kinds_; }
  bool has(unsigned any_of) const { return (kinds_ & any_of) != 0; }
  bool is_empty() const { return !has(~unsigned{empty}); }

  /// Returns the type that holds every cell exactly, or nothing if only text does.
  std::optional<Scalar> scalar(Role role) const;

 private:
  unsigned kinds_ = 0;
};

struct TableIndex {
  std::vector<TablePiece> pieces;
  std::uint64_t rows = 0;
  std::uint64_t promised = 0;
  std::vector<CellKinds> columns;
  /// If the last row has no line break, and so may have been cut, it has this many cells.
  std::optional<std::size_t> cells_in_open_row{};
};

/// Indexes the table in parallel, and looks at the cells of the columns in `examined`.
TableIndex index_table(TextSource source, const TextTable& table,
                       std::span<const std::size_t> examined, int threads);

/// Returns a dictionary for each of these columns.
std::vector<TextDictionary> collect_texts(TextSource source, const TextTable& table,
                                          std::span<const TablePiece> pieces,
                                          std::span<const std::size_t> columns, int threads);

}  // namespace headrace::points::delimited
