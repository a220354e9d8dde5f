// Describes a batch on its way to Python code.
#pragma once

#include <algorithm>
#include <headrace/context.hpp>

#include "device/interop.hpp"

namespace headrace::python {

struct SharedRows {
  /// The context's stream must have been ordered after the batch's writers. `rows_before` counts
  /// the stream's earlier rows.
  static SharedRows of(Context& context, Item item, std::uint64_t rows_before) {
    SharedRows rows{std::move(item), rows_before};
    if (std::ranges::count(rows.item.batch->buffers, Device::cuda, &Buffer::device) > 0) {
      rows.gpu = current_gpu();
      rows.written = record_event(rows.gpu, context.stream());
    }
    return rows;
  }

  Item item;
  std::uint64_t rows_before = 0;
  int gpu = no_gpu;  ///< Those buffers that are not on the host lie on this GPU.
  std::shared_ptr<const GpuEvent> written{};
  bool is_read_only = false;  ///< Whether other stages may still read the batch.
};

}  // namespace headrace::python
