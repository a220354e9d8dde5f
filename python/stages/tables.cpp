#include "stages/tables.hpp"

#include <fmt/format.h>

#include <headrace/points/point_table.hpp>

namespace headrace::python {
namespace {

std::string describe(const std::vector<Column>& columns) {
  std::string text;
  for (const Column& column : columns) {
    text += fmt::format("{}{} ({}{})", text.empty() ? "" : ", ", column.name,
                        column.texts ? "text" : dtype_name(column.scalar),
                        column.width == 1 ? "" : fmt::format(" × {}", column.width));
  }
  return text;
}

}  // namespace

Tensor tensor_of(const ForeignArray& array, Buffer buffer) {
  Tensor tensor(array.scalar, array.row_shape());
  tensor.count = array.rows();
  tensor.buffers = {std::move(buffer)};
  return tensor;
}

Item TableMaker::make(const ForeignRows& rows, std::vector<Buffer> buffers, const RowKeys& keys) {
  PointTable table;
  table.count = rows.rows();
  table.buffers = std::move(buffers);
  table.row_keys = keys;
  table.row_name = keys.kind().name.empty() ? "row" : keys.kind().name;
  for (const ForeignArray& array : rows.arrays) {
    std::size_t width = 1;
    for (const std::size_t length : array.row_shape()) width *= length;
    table.columns.push_back(
        {rows.has_columns ? array.name : "value", array.scalar, width, array.texts});
  }
  // An empty list has no type of its own, so a table without rows is not compared.
  if (const std::string columns = describe(table.columns); table.count > 0 && columns != columns_) {
    if (!columns_.empty()) {
      throw Error(fmt::format("the columns were {}, and are now {}", columns_, columns));
    }
    columns_ = columns;
  }
  const auto* points = dynamic_cast<const PointTable*>(rows.origin.batch.get());
  if (points == nullptr) return Item::of(Table(std::move(table)));  // NOLINT(*-slicing)
  table.layout = points->layout;
  table.row_name = points->row_name;
  return Item::of(std::move(table));
}

}  // namespace headrace::python
