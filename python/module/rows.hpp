// Shows a batch to Python. The package's `Batch` wraps this.
#pragma once

#include "module/array.hpp"

namespace headrace::python {

struct Rows {
  explicit Rows(SharedRows rows) {
    const int gpu = rows.gpu;
    shared = share_on(gpu, std::move(rows));
  }
  const Batch& batch() const { return *shared->item.batch; }

  std::shared_ptr<const SharedRows> shared;
};

}  // namespace headrace::python
