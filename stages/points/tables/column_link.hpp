// Pairs the columns of a table with the fields of records, for copying in either direction.
#pragma once

#include <headrace/parallel.hpp>
#include <headrace/table/record.hpp>
#include <vector>

namespace headrace::points {

/// Returns whether the slot holds plain 64-bit integers, which a double cannot stand in for. Their
/// no-data value is therefore a number like any other in a table.
inline bool is_wide_integer(const Slot& slot) {
  return (slot.scalar == Scalar::int64 || slot.scalar == Scalar::uint64) && !slot.is_scaled();
}

/// Says where one attribute lies in a column and in a record. `Byte` is const if the column is only
/// read.
template <class Byte>
struct ColumnLink {
  ColumnLink(Byte* its_column, std::size_t its_stride, const Slot& its_cell, const Slot& its_field)
      : column(its_column),
        stride(its_stride),
        cell(its_cell),
        field(its_field),
        copied_bytes(cell.is_like(field) || (cell.scalar == field.scalar && is_wide_integer(field))
                         ? size_of(cell.scalar)
                         : 0) {}

  HEADRACE_ANYWHERE Byte* row_at(std::size_t row) const { return column + row * stride; }

  Byte* column;
  std::size_t stride;  ///< A row of the column takes this many bytes.
  Slot cell;           ///< This is the number's place in a row of the column.
  Slot field;          ///< This is its place in a record.
  /// This is the number's size if both places store it alike, and otherwise 0. Copying its bytes
  /// keeps every digit of a 64-bit integer.
  std::size_t copied_bytes;
};

/// Copies a number of 1, 2, 4 or 8 bytes. A constant size makes each `memcpy` a single move.
HEADRACE_ANYWHERE inline void copy_number(const std::byte* from, std::byte* to, std::size_t size) {
  switch (size) {
    case 1: *to = *from; break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8);
  }
}

inline namespace HEADRACE_PASS {

/// Calls `body(link, row)` for each link and row, on the stage's device. One thread makes all the
/// calls for a row, so bit fields may share a byte.
template <class Link, class Body>
void for_each_cell(Context& context, const std::vector<Link>& links, std::size_t rows, Body body) {
  if (rows == 0 || links.empty()) return;
  // A CPU thread takes a block of rows through one link at a time, while the block is in its cache.
  constexpr std::size_t block_rows = HEADRACE_ON_CUDA != 0 ? 1 : 256;
  const std::span<const Link> uploaded = context.upload(std::span<const Link>(links));
  const auto visit_block = [=] HEADRACE_ANYWHERE(std::size_t block) {
    const std::size_t first = block * block_rows;
    const std::size_t end = first + block_rows < rows ? first + block_rows : rows;
    for (std::size_t i = 0; i < uploaded.size(); ++i) {
      const Link link = uploaded[i];
      for (std::size_t row = first; row < end; ++row) body(link, row);
    }
  };
  for_each(context, divide_up(rows, block_rows), visit_block, 32);
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
