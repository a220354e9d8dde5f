// Gives the table stages a table's values one at a time, whatever their types are.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <headrace/table.hpp>

namespace headrace::table {

/// This table reaches a writer even if it has no rows, so that its header is written.
struct HeadedTable : Table {
  using Table::Table;
  explicit HeadedTable(Table table) : Table(std::move(table)) {}

  bool matters_when_empty() const override { return true; }
};

/// A `Series` is one of the numbers or texts that each row has. A column of several numbers gives
/// one for each, named name_0, name_1 and so on.
struct Series {
  std::string name;
  std::size_t column = 0;
  std::size_t place = 0;
};

inline std::vector<Series> series_of(const Table& table) {
  std::vector<Series> all;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    for (std::size_t place = 0; place < column.width; ++place) {
      all.push_back({column.width == 1 ? column.name : fmt::format("{}_{}", column.name, place),
                     index, place});
    }
  }
  return all;
}

/// Calls `use` with one value in its own type. A text is passed as its index.
template <class Use>
auto with_value(const Table& table, const Series& series, std::size_t row, Use use) {
  const Column& column = table.columns[series.column];
  return visit(column.scalar, [&](auto zero) {
    return use(table.view<decltype(zero)>(series.column)[row * column.width + series.place]);
  });
}

/// Returns null unless the column holds text.
inline const std::string* text_at(const Table& table, std::size_t column, std::size_t row) {
  const auto& texts = table.columns[column].texts;
  return texts ? &texts->at(table.view<std::uint32_t>(column)[row]) : nullptr;
}

/// Returns a column's index. Throws an `Error` that lists the columns if none has the name.
inline std::size_t column_named(const Table& table, const std::string& name) {
  const auto found = std::ranges::find(table.columns, name, &Column::name);
  if (found != table.columns.end()) return found - table.columns.begin();
  std::vector<std::string_view> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.emplace_back(column.name);
  throw Error(fmt::format("the table has no column \"{}\", only {}", name, fmt::join(names, ", ")));
}

/// Returns a table with the rows of `model`, and no columns yet.
inline Table rows_of(const Table& model) {
  Table table(model.row_name, {});
  table.count = model.count;
  table.row_keys = model.row_keys;
  table.first_number = model.first_number;
  return table;
}

/// Appends a column of `from` under `name`, without copying its values.
inline void add_column(Table& to, const Table& from, std::size_t column, const std::string& name) {
  if (name == to.row_name || std::ranges::count(to.columns, name, &Column::name) > 0) {
    throw Error(fmt::format("two columns would be named \"{}\"", name));
  }
  to.columns.emplace_back(from.columns[column]).name = name;
  to.buffers.push_back(column < from.buffers.size() ? from.buffers[column] : Buffer());
}

}  // namespace headrace::table
