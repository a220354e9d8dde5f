#include "module/array.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/memory.hpp"
#include "stages/deferred_release.hpp"
#include "stages/foreign_array.hpp"

namespace headrace::python {
namespace {

using namespace nb::literals;

/// DLPack gives these numbers to "no ordering" and to CUDA's legacy default stream.
constexpr std::intptr_t no_stream = -1;
constexpr std::intptr_t legacy_stream = 1;

/// Keeps an array's memory for one consumer, which may let go of it while its kernels still read
/// it.
struct Loan {
  SharedArray lent;
  std::intptr_t stream;

  static void end(void* pointer) noexcept {
    auto* loan = static_cast<Loan*>(pointer);
    try {
      if (const int gpu = loan->lent.gpu; gpu != no_gpu) {
        defer_release(loan->lent.array, loan->stream == legacy_stream
                                            ? record_event(gpu, nullptr)
                                            : record_event_on_all_streams(gpu));
      }
      delete loan;
      release_deferred();
    } catch (const std::exception&) {
      // Nothing tells when the consumer has finished, so the memory is never reused.
    }
  }
};

template <class Framework>
nb::object view_of(const SharedArray& lent, std::intptr_t stream) {
  const Array& array = *lent.array;
  const nb::capsule owner(new Loan{lent, stream}, Loan::end);
  const std::vector<std::int64_t> strides(array.strides.begin(), array.strides.end());
  // Some libraries refuse a null address on the host, even for an array with no numbers.
  alignas(16) static std::byte nothing{};
  auto* data = const_cast<std::byte*>(array.buffer.as<std::byte>().data());
  if (data == nullptr && lent.gpu == no_gpu) data = &nothing;
  const int device = lent.gpu == no_gpu ? nb::device::cpu::value : nb::device::cuda::value;
  const auto make = [&]<class... Access>() {
    return nb::ndarray<Framework, Access...>(data, array.shape.size(), array.shape.data(), owner,
                                             strides.data(), dtype_of(array.scalar), device,
                                             max(lent.gpu, 0))
        .cast();
  };
  return lent.is_read_only ? nb::object(make.template operator()<nb::ro>()) : nb::object(make());
}

SharedArray copy_on_host(const SharedArray& from) {
  Array array = *from.array;
  const std::span<const std::byte> bytes = from.array->buffer.as<std::byte>();
  array.buffer = host_buffer(bytes.size());
  std::byte* to = array.buffer.as<std::byte>().data();
  const Unlocked unlocked;
  if (from.gpu == no_gpu) {
    std::ranges::copy(bytes, to);
  } else if (!bytes.empty()) {
    from.written->wait();
    copy_to_host(from.gpu, bytes, to);
  }
  return {std::move(array), {}};
}

std::pair<int, int> dlpack_device(const SharedArray& array) {
  if (array.gpu == no_gpu) return {nb::device::cpu::value, 0};
  return {nb::device::cuda::value, array.gpu};
}

nb::object dlpack(const SharedArray& array, std::optional<std::intptr_t> stream,
                  const nb::object& max_version, std::optional<std::pair<int, int>> device,
                  std::optional<bool> copy) {
  const auto wanted = device.value_or(dlpack_device(array));
  const bool needs_copy = wanted != dlpack_device(array) || copy == true;
  if (needs_copy && (copy == false || wanted.first != nb::device::cpu::value)) {
    throw nb::buffer_error(
        "a Headrace array can be copied only to the host, and not with copy=False");
  }
  const SharedArray lent = needs_copy ? copy_on_host(array) : array;
  const std::intptr_t consumer = stream.value_or(0) == 0 ? legacy_stream : *stream;
  if (lent.gpu != no_gpu && consumer != no_stream) {
    lent.written->delay(reinterpret_cast<CUstream_st*>(consumer));  // NOLINT(*-no-int-to-ptr)
  }
  return view_of<nb::array_api>(lent, consumer).attr("__dlpack__")("max_version"_a = max_version);
}

nb::object as_numpy(const SharedArray& array, const nb::object& dtype, std::optional<bool> copy) {
  if (array.gpu != no_gpu && copy == false) {
    throw nb::value_error("the array lies on a GPU, so NumPy needs a copy");
  }
  nb::object view = view_of<nb::numpy>(
      array.gpu != no_gpu || copy == true ? copy_on_host(array) : array, no_stream);
  return dtype.is_none() ? view : view.attr("astype")(dtype, "copy"_a = false);
}

std::string device_of(const SharedArray& array) {
  return array.gpu == no_gpu ? "cpu" : fmt::format("cuda:{}", array.gpu);
}

nb::tuple shape_of(const SharedArray& array) { return nb::tuple(nb::cast(array.array->shape)); }

}  // namespace

nb::dlpack::dtype dtype_of(Scalar scalar) {
  return visit(scalar, [](auto zero) { return nb::dtype<decltype(zero)>(); });
}

void bind_array(nb::module_& module) {
  nb::class_<SharedArray>(
      module, "Array",
      "Numbers on the host or on a GPU, which from_dlpack of NumPy, PyTorch or CuPy takes "
      "without a copy. They stay valid after their run has ended.")
      .def_prop_ro("shape", shape_of, "The length of each axis. The first axis counts the rows.")
      .def_prop_ro(
          "dtype", [](const SharedArray& self) { return dtype_name(self.array->scalar); },
          "NumPy's name for the type of the numbers.")
      .def_prop_ro("device", device_of, R"(Where the numbers lie: "cpu" or "cuda:N".)")
      .def(
          "numpy", [](const SharedArray& self) { return as_numpy(self, nb::none(), std::nullopt); },
          "Returns a NumPy array, which is a copy only if the numbers lie on a GPU.")
      .def("__array__", as_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", dlpack_device)
      .def("__len__", [](const SharedArray& self) { return self.array->shape.front(); })
      .def("__repr__", [](const SharedArray& self) {
        return nb::str("headrace.Array(shape={}, dtype={}, device={})")
            .format(shape_of(self), dtype_name(self.array->scalar), device_of(self));
      });
}

}  // namespace headrace::python
