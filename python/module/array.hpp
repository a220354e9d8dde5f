// Lends a batch's buffer to other libraries, through DLPack.
#pragma once

#include <nanobind/ndarray.h>

#include "module/module.hpp"
#include "stages/shared_rows.hpp"

namespace headrace::python {

/// Shares a value whose buffers may lie on a GPU, and frees it without changing the thread's GPU.
template <class T>
std::shared_ptr<const T> share_on(int gpu, T value) {
  return {new T(std::move(value)), [gpu](const T* held) {
            const GpuScope scope(gpu);
            delete held;
          }};
}

nb::dlpack::dtype dtype_of(Scalar scalar);

struct SharedArray {
  /// `its_array` is one of the arrays of `rows`.
  SharedArray(Array its_array, const SharedRows& rows)
      : gpu(its_array.buffer.device() == Device::cuda ? rows.gpu : no_gpu),
        array(share_on(gpu, std::move(its_array))),
        written(rows.written),
        is_read_only(rows.is_read_only) {}

  int gpu;
  std::shared_ptr<const Array> array;
  std::shared_ptr<const GpuEvent> written;
  bool is_read_only;
};

}  // namespace headrace::python
