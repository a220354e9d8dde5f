#pragma once

#include <array>
#include <cstdint>
#include <headrace/batch.hpp>
#include <string>
#include <vector>

namespace headrace {

using Vector = std::array<double, 3>;

struct Column {
  std::string name;
  Scalar scalar = Scalar::float64;
  std::size_t width = 1;  ///< Numbers in one row.
};

/// Rows of named numbers, one buffer a column. `table.write` takes whatever derives from it.
struct HEADRACE_API Table : Batch {
  static constexpr DataType type{"table", "Rows of named numbers", Weight::bulky, &Batch::type,
                                 built_in};

  Table() = default;
  Table(std::string what_a_row_is, std::vector<Column> its_columns)
      : row_name(std::move(what_a_row_is)), columns(std::move(its_columns)) {}

  std::vector<std::size_t> row_bytes() const override {
    std::vector<std::size_t> bytes;
    bytes.reserve(columns.size());
    for (const Column& column : columns) {
      bytes.push_back(column.width * size_of(column.scalar));
    }
    return bytes;
  }

  Scalar scalar_of(std::size_t buffer) const override {
    return buffer < columns.size() ? columns[buffer].scalar : Scalar::uint8;
  }

  using Batch::view;

  std::string row_name = "row";    ///< Heads the column of row numbers.
  std::uint64_t first_number = 0;  ///< Of the stream's first row.
  std::vector<Column> columns;
};

}  // namespace headrace
