// Turns rows of CSV cells into batches of a table whose columns are fixed.
#pragma once

#include <algorithm>
#include <bit>
#include <headrace/context.hpp>
#include <headrace/table.hpp>

#include "table/cells.hpp"
#include "table/collect/csv_reader.hpp"

namespace headrace::table {

class RowBatcher {
 public:
  /// Sends batches to `port`, as part of `run`. The first of the columns holds text.
  RowBatcher(Feed& feed, Run run, const Output<Table>& port, const std::vector<Column>& columns)
      : feed_(feed),
        run_(run),
        port_(port),
        columns_(columns),
        most_rows_(max<std::size_t>(batch_cells / columns.size(), 1)),
        values_(columns.size()),
        texts_(columns.size()) {}

  /// Adds a row that starts with `first`. `places` gives each cell's place among the other columns.
  /// The columns that get no cell are empty.
  void add(std::string_view first, const CsvReader& file, std::span<const std::size_t> places,
           std::span<const CsvCell> cells) {
    add_text(0, first);
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (!add_cell(places[index] + 1, cells[index])) {
        file.refuse("the file changed while it was being read");
      }
    }
    ++rows_;
    for (std::size_t column = 1; column < columns_.size(); ++column) {
      if (values_[column].size() < rows_ && !add_cell(column, {})) {
        file.refuse("the file changed while it was being read");
      }
    }
    if (rows_ == most_rows_ || text_bytes_ > batch_text_bytes) send();
  }

  bool has_rows() const { return rows_ > 0; }

  /// Sends the rows that have been added since the last batch.
  void send() {
    auto table = feed_.allocate<HeadedTable>(std::exchange(rows_, 0), "", columns_);
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      Column& column = table.columns[index];
      if (column.texts) {
        column = Column::of_texts(column.name, std::exchange(texts_[index], {}));
        std::ranges::transform(
            values_[index], table.view<std::uint32_t>(index).begin(),
            [](std::uint64_t place) { return static_cast<std::uint32_t>(place); });
      } else {
        std::ranges::copy(std::as_bytes(std::span(values_[index])),
                          table.view<std::byte>(index).begin());
      }
      values_[index].clear();
    }
    text_bytes_ = 0;
    feed_.put(port_, std::move(table));
    feed_.emit(run_);
  }

 private:
  static constexpr std::size_t batch_cells = 32U << 10U;
  static constexpr std::size_t batch_text_bytes = 1U << 20U;

  /// Returns false if the cell does not suit the column's type.
  bool add_cell(std::size_t column, const CsvCell& cell) {
    if (columns_[column].texts) {
      add_text(column, cell.unguarded());
      return true;
    }
    const std::string_view number = cell.trimmed();
    switch (columns_[column].scalar) {
      case Scalar::int64: return add_number<std::int64_t>(column, number);
      case Scalar::uint64: return add_number<std::uint64_t>(column, number);
      default: return add_number<double>(column, number.empty() ? "nan" : number);
    }
  }

  template <class Number>
  bool add_number(std::size_t column, std::string_view text) {
    const std::optional<Number> number = parse_exactly<Number>(text);
    values_[column].push_back(std::bit_cast<std::uint64_t>(number.value_or(0)));
    return number.has_value();
  }

  void add_text(std::size_t column, std::string_view text) {
    std::vector<std::string>& texts = texts_[column];
    if (texts.empty() || texts.back() != text) text_bytes_ += texts.emplace_back(text).size();
    values_[column].push_back(texts.size() - 1);
  }

  Feed& feed_;
  Run run_;
  const Output<Table>& port_;
  const std::vector<Column>& columns_;
  std::size_t most_rows_;
  /// Each column has the bits of its numbers, or indices into its texts.
  std::vector<std::vector<std::uint64_t>> values_;
  std::vector<std::vector<std::string>> texts_;
  std::size_t rows_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace headrace::table
