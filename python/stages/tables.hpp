// Makes tables and tensors of foreign arrays.
#pragma once

#include <headrace/table.hpp>
#include <headrace/tensor.hpp>

#include "stages/foreign_array.hpp"

namespace headrace::python {

/// The buffer has the array's numbers.
Tensor tensor_of(const ForeignArray& array, Buffer buffer);

/// Makes the tables of one stream.
class TableMaker {
 public:
  /// `buffers` has the numbers of each array. A table takes the name of its rows from `keys`.
  /// Throws an `Error` if the columns are not those of the stream's earlier tables.
  Item make(const ForeignRows& rows, std::vector<Buffer> buffers, const RowKeys& keys = {});

 private:
  std::string columns_;
};

}  // namespace headrace::python
