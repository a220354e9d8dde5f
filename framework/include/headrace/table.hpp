// This header declares tables, the data type for rows of named numbers.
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
  std::size_t width = 1;  ///< Each row has this many numbers in the column.
};

/// A table holds rows of named numbers, with one buffer for each column. `table.write` accepts
/// every type that derives from it.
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

  std::string row_name = "row";    ///< This is the heading of the column of row numbers.
  std::uint64_t first_number = 0;  ///< This is the number of the stream's first row.
  std::vector<Column> columns;
};

}  // namespace headrace
