#include "stages/foreign_array.hpp"

#include "device/memory.hpp"
#include "stages/deferred_release.hpp"

namespace headrace::python {
namespace {

/// Stages may read 16 bytes at a time.
bool is_dense_and_aligned(const StridedView& view) {
  std::int64_t stride = 1;
  for (int axis = view.axes - 1; axis >= 0; --axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != stride) return false;
    stride *= static_cast<std::int64_t>(view.shape[axis]);
  }
  return reinterpret_cast<std::uintptr_t>(view.data) % 16 == 0;
}

/// Returns the memory from the array's lowest address to its highest.
std::span<const std::byte> extent_of(const StridedView& view) {
  if (view.numbers() == 0) return {};
  const auto size = static_cast<std::int64_t>(view.number_bytes());
  const std::byte* low = view.data;
  const std::byte* high = view.data + size;
  for (int axis = 0; axis < view.axes; ++axis) {
    const std::int64_t reach =
        static_cast<std::int64_t>(view.shape[axis] - 1) * view.strides[axis] * size;
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

}  // namespace

bool ArrayImporter::can_read(const ForeignArray& array) const {
  return array.gpu == no_gpu || (context_.device() == Device::cuda && array.gpu == current_gpu());
}

std::shared_ptr<const void> ArrayImporter::owner_until_read(const ForeignArray& array) const {
  return {array.data,
          [stream = stream_, gpu = array.gpu, owner = array.owner](const void* /*data*/) mutable {
            std::shared_ptr<const GpuEvent> read;
            try {
              if (gpu != no_gpu) read = record_event(gpu, stream->handle());
            } catch (const Error&) {
              // Only a sticky CUDA error fails here, and nothing reads the memory after one.
            }
            defer_release(std::move(owner), std::move(read));
          }};
}

Buffer ArrayImporter::packed(const StridedView& view, bool is_on_gpu, Scalar type) {
  const std::size_t size = view.numbers() * size_of(type);
  Buffer dense = is_on_gpu ? context_.buffer<std::byte>(size) : host_buffer(size);
#if HEADRACE_WITH_CUDA
  (is_on_gpu ? pack_on_gpu : pack_on_host)(context_, view, type, dense.as<std::byte>().data());
#else
  pack_on_host(context_, view, type, dense.as<std::byte>().data());
#endif
  return dense;
}

Buffer ArrayImporter::buffer_of(const ForeignArray& array, Scalar type) {
  const std::span<const std::byte> bytes = extent_of(array);
  if (bytes.empty()) return {};
  // The host waits, since a stream that waited would hold up the decoders in its hardware queue.
  if (array.written) array.written->wait();
  if (!can_read(array)) {
    Buffer copy = host_buffer(bytes.size());
    copy_to_host(array.gpu, bytes, copy.as<std::byte>().data());
    StridedView view = static_cast<const StridedView&>(array);
    view.data = copy.as<std::byte>().data() + (array.data - bytes.data());
    return packed(view, false, type);
  }
  const bool is_on_gpu = array.gpu != no_gpu;
  const std::shared_ptr<const void> owner = owner_until_read(array);
  if (array.needs_copy || type != array.scalar || array.half != Half::none ||
      !is_dense_and_aligned(array)) {
    Buffer dense = packed(array, is_on_gpu, type);
    if (array.needs_copy && is_on_gpu) context_.wait();
    return dense;
  }
  return borrowed_buffer(bytes, owner, is_on_gpu ? stream_ : nullptr, OwnerRelease::at_once);
}

std::vector<Buffer> ArrayImporter::buffers_of(const ForeignRows& rows) {
  std::vector<Buffer> buffers;
  buffers.reserve(rows.arrays.size());
  for (const ForeignArray& array : rows.arrays) buffers.push_back(buffer_of(array));
  return buffers;
}

}  // namespace headrace::python
