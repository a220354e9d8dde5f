#include "module/importing.hpp"

#include <fmt/format.h>

#include "module/rows.hpp"

namespace headrace::python {
namespace {

using namespace nb::literals;
using AnyArray = nb::ndarray<nb::ro>;

/// Returns an attribute of the package's module that prepares arrays.
nb::object helper(const char* name) {
  static nb::handle module;
  if (!module) module = nb::module_::import_("headrace._importing").release();
  return module.attr(name);
}

/// Returns whether the code that gave an array can still write to its memory.
bool is_kept(nb::handle array) {
  return Py_REFCNT(array.ptr()) > 1 || !nb::cast<bool>(helper("owns_memory")(array));
}

void set_type(ForeignArray& array, nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  const auto is = [&](Code code, int bits) {
    return type.code == static_cast<int>(code) && type.bits == bits && type.lanes == 1;
  };
  if (is(Code::Float, 16) || is(Code::Bfloat, 16)) {
    array.half = is(Code::Float, 16) ? Half::float16 : Half::bfloat16;
    return;
  }
  if (is(Code::Bool, 8)) type = nb::dtype<std::uint8_t>();
  for (int scalar = 0; scalar <= static_cast<int>(Scalar::float64); ++scalar) {
    array.scalar = static_cast<Scalar>(scalar);
    if (dtype_of(array.scalar) == type) return;
  }
  throw nb::type_error(
      fmt::format("{} must hold booleans, integers or real numbers", array.name).c_str());
}

/// Returns the value's DLPack tensor. Work that writes it on a GPU is ordered on the legacy default
/// stream, since that one always exists.
AnyArray tensor_from(nb::handle value, ForeignArray& array) {
  const auto [type, index] = nb::cast<std::pair<int, int>>(value.attr("__dlpack_device__")());
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) {
    const GpuScope scope(index);
    auto tensor = nb::cast<AnyArray>(value.attr("__dlpack__")("stream"_a = 1), false);
    array.gpu = index;
    array.written = record_event(index, nullptr);
    return tensor;
  }
  if (type != nb::device::cpu::value && type != nb::device::cuda_host::value) {
    throw nb::value_error(
        fmt::format("{} must lie on the host or on an NVIDIA GPU", array.name).c_str());
  }
  if (type == nb::device::cuda_host::value && current_gpu() != no_gpu) {
    // A copy into pinned memory may still be under way, and DLPack does not say on which stream.
    const Unlocked unlocked;
    record_event_on_all_streams(current_gpu())->wait();
  }
  if (nb::ndarray<> writable; nb::try_cast(value, writable, false)) return AnyArray(writable);
  AnyArray tensor;
  if (!nb::try_cast(value, tensor, false)) {
    throw nb::type_error(fmt::format("{} cannot be shared through DLPack", array.name).c_str());
  }
  array.needs_copy = true;
  return tensor;
}

/// A name is given for a column, which may hold text.
ForeignArray import_array(nb::handle value, bool needs_copy, nb::handle name = {}) {
  ForeignArray array;
  array.name = name ? fmt::format("the column \"{}\"", text_of(name)) : "the array";
  array.needs_copy = needs_copy;
  const nb::object prepared = helper("as_array")(value, str_of(array.name), name.is_valid());
  if (const nb::object texts = prepared[1]; !texts.is_none()) {
    std::vector<std::string> list;
    for (const nb::handle text : texts) list.push_back(text_of(text));
    array.texts = std::make_shared<const std::vector<std::string>>(std::move(list));
  }
  const AnyArray tensor = tensor_from(prepared[0], array);
  if (tensor.ndim() < 1 || tensor.ndim() > StridedView::most_axes) {
    throw nb::value_error(
        fmt::format("{} has {} axes; it needs 1 to {}, and the first counts the rows", array.name,
                    tensor.ndim(), StridedView::most_axes)
            .c_str());
  }
  set_type(array, tensor.dtype());
  array.data = static_cast<const std::byte*>(tensor.data());
  array.axes = static_cast<int>(tensor.ndim());
  for (int axis = 0; axis < array.axes; ++axis) {
    array.shape.at(axis) = tensor.shape(axis);
    array.strides.at(axis) = tensor.stride(axis);
  }
  array.owner = std::make_shared<const AnyArray>(tensor);
  if (name) array.name = text_of(name);
  return array;
}

void import_columns(ForeignRows& rows, nb::handle columns, Holder holder, bool are_kept) {
  rows.has_columns = true;
  PyObject* name = nullptr;
  PyObject* column = nullptr;
  // This way of iterating adds no reference to a column.
  for (Py_ssize_t place = 0; PyDict_Next(columns.ptr(), &place, &name, &column) != 0;) {
    const bool needs_copy = holder == Holder::producer && (are_kept || is_kept(column));
    const ForeignArray& array =
        rows.arrays.emplace_back(import_array(column, needs_copy, nb::str(nb::handle(name))));
    if (array.rows() == rows.rows()) continue;
    throw nb::value_error(fmt::format(R"(the column "{}" has {} rows, and "{}" has {})", array.name,
                                      array.rows(), rows.arrays.front().name, rows.rows())
                              .c_str());
  }
  if (rows.arrays.empty()) throw nb::value_error("a table needs at least one column");
}

}  // namespace

ForeignRows import_rows(nb::handle value, Holder holder) {
  ForeignRows rows;
  if (PyDict_CheckExact(value.ptr()) != 0) {
    import_columns(rows, value, holder, Py_REFCNT(value.ptr()) > 1);
    return rows;
  }
  const bool needs_copy = holder == Holder::producer && is_kept(value);
  const nb::object columns = helper("as_columns")(value);
  if (columns.is_none()) {
    rows.arrays.push_back(import_array(value, needs_copy));
    return rows;
  }
  import_columns(rows, columns[0], holder, true);
  if (const nb::object origin = columns[1]; !origin.is_none()) {
    rows.origin = nb::cast<const Rows&>(origin).shared->item;
  }
  return rows;
}

}  // namespace headrace::python
