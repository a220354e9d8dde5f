#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <headrace/batch.hpp>
#include <string>
#include <vector>

namespace headrace {

using Vector = std::array<double, 3>;

template <class T>
HEADRACE_ANYWHERE T load_unaligned(const std::byte* from) {
  T value;
  memcpy(&value, from, sizeof(T));
  return value;
}

enum class Scalar : std::uint8_t {
  uint8,
  int8,
  uint16,
  int16,
  uint32,
  int32,
  uint64,
  int64,
  float32,
  float64
};

/// Calls `visitor` with a zero of the C++ type that `scalar` names.
template <class Visitor>
constexpr auto visit(Scalar scalar, Visitor&& visitor) {
  switch (scalar) {
    case Scalar::uint8: return visitor(std::uint8_t{});
    case Scalar::int8: return visitor(std::int8_t{});
    case Scalar::uint16: return visitor(std::uint16_t{});
    case Scalar::int16: return visitor(std::int16_t{});
    case Scalar::int32: return visitor(std::int32_t{});
    case Scalar::uint32: return visitor(std::uint32_t{});
    case Scalar::uint64: return visitor(std::uint64_t{});
    case Scalar::int64: return visitor(std::int64_t{});
    case Scalar::float32: return visitor(float{});
    case Scalar::float64: break;
  }
  return visitor(double{});
}

constexpr std::size_t size_of(Scalar scalar) {
  return visit(scalar, [](auto zero) { return sizeof(zero); });
}

struct Column {
  std::string name;
  Scalar scalar = Scalar::float64;
  std::size_t width = 1;  ///< Numbers in one row.
};

/// Rows of named numbers, one buffer a column. `table.write` takes whatever derives from it.
struct HEADRACE_API Table : Batch {
  static constexpr DataType type{"table", "Rows of named numbers", Weight::bulky, &Batch::type};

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

  using Batch::view;

  std::string row_name = "row";    ///< Heads the column of row numbers.
  std::uint64_t first_number = 0;  ///< Of the stream's first row.
  std::vector<Column> columns;
};

}  // namespace headrace
