#include "module/rows.hpp"

#include <nanobind/stl/array.h>

#include <headrace/points/crs.hpp>
#include <headrace/points/point_table.hpp>
#include <headrace/video/shots.hpp>
#include <headrace/volume/slab.hpp>

#include "module/geometry.hpp"

namespace headrace::python {
namespace {

/// A shot list's rows are structs, whose fields are shown as columns.
std::vector<Array> columns_of(const Shots& shots) {
  const Buffer rows = shots.buffers.empty() ? Buffer() : shots.buffers.front();
  const auto column = [&](const char* name, Scalar scalar, std::size_t offset) {
    const Buffer part = shots.count == 0 ? rows : rows.slice(offset, rows.size() - offset);
    return Array{{name, scalar, {shots.count}, {sizeof(Shot) / size_of(scalar)}}, part};
  };
  return {column("first", Scalar::uint64, offsetof(Stretch, first)),
          column("last", Scalar::uint64, offsetof(Stretch, last)),
          column("start", Scalar::float64, offsetof(Stretch, start)),
          column("end", Scalar::float64, offsetof(Stretch, end))};
}

nb::dict arrays_of(const Rows& rows) {
  const auto* shots = dynamic_cast<const Shots*>(&rows.batch());
  nb::dict arrays;
  for (Array& array : shots != nullptr ? columns_of(*shots) : rows.batch().arrays()) {
    const nb::str name = str_of(array.name);
    arrays[name] = SharedArray(std::move(array), *rows.shared);
  }
  return arrays;
}

nb::dict texts_of(const Rows& rows) {
  nb::dict all;
  const auto* table = dynamic_cast<const Table*>(&rows.batch());
  if (table == nullptr) return all;
  for (const Column& column : table->columns) {
    if (!column.texts) continue;
    nb::list texts;
    for (const std::string& text : *column.texts) texts.append(str_of(text));
    all[str_of(column.name)] = texts;
  }
  return all;
}

/// Returns one member of each row's key. Rows without keys are counted, and have no times.
template <class T>
nb::ndarray<nb::numpy, T> key_column(const Rows& rows, T RowKey::*member) {
  const Batch& batch = rows.batch();
  if (batch.row_keys.are_lost()) {
    throw Error("an earlier stage has lost the rows' numbers and times");
  }
  const auto* table = dynamic_cast<const Table*>(&batch);
  RowKey counted{static_cast<std::int64_t>(rows.shared->rows_before +
                                           (table != nullptr ? table->first_number : 0))};
  auto* values = new T[max<std::size_t>(batch.count, 1)];
  const nb::capsule owner(values, [](void* held) noexcept { delete[] static_cast<T*>(held); });
  for (std::size_t row = 0; row < batch.count; ++row, ++counted.number) {
    values[row] = (batch.row_keys.empty() ? counted : batch.row_keys[row]).*member;
  }
  return {values, {batch.count}, owner};
}

std::string row_kind_of(const Rows& rows) {
  const Batch& batch = rows.batch();
  const std::string_view kind =
      batch.row_kind().empty() ? batch.row_keys.kind().name : batch.row_kind();
  return std::string(kind.empty() ? "row" : kind);
}

std::optional<VolumeLayout> geometry_of(const Rows& rows) {
  const auto* slab = dynamic_cast<const Slab*>(&rows.batch());
  return slab != nullptr && slab->layout ? std::optional(*slab->layout) : std::nullopt;
}

nb::object crs_of(const Rows& rows) {
  const auto* table = dynamic_cast<const PointTable*>(&rows.batch());
  if (table == nullptr || !table->layout) return nb::none();
  const std::string definition = points::Crs::of(*table->layout).definition();
  return definition.empty() ? nb::none() : nb::object(str_of(definition));
}

/// Returns a table's columns, each with two axes even if a row has only one number in it.
std::vector<SharedArray> matrices_of(const Rows& rows) {
  std::vector<SharedArray> matrices;
  for (Array& array : rows.batch().arrays()) {
    array.shape.resize(2, 1);
    array.strides.resize(2, 1);
    matrices.emplace_back(std::move(array), *rows.shared);
  }
  return matrices;
}

/// Returns the batch's members, without keeping its buffers alive.
Rows without_rows(const Rows& rows) {
  const Item& item = rows.shared->item;
  const std::shared_ptr<Batch> bare = item.clone(*item.batch);
  bare->keep(0, 0);
  std::ranges::fill(bare->buffers, Buffer());
  return Rows(SharedRows{{bare, item.clone}});
}

/// Returns a volume's slices as one array with the volume's axes.
SharedArray voxels_of(const Rows& rows) {
  Array array = rows.batch().arrays().front();
  const VolumeLayout layout = geometry_of(rows).value();
  if (layout.has_fourth_axis) {
    array.shape.front() = layout.depth();
    array.shape.insert(array.shape.begin(), layout.shape[3]);
    array.strides.insert(array.strides.begin(), array.strides.front() * layout.depth());
  }
  return {std::move(array), *rows.shared};
}

}  // namespace

void bind_rows(nb::module_& module) {
  bind_geometry(module);
  nb::class_<Rows>(module, "Rows")
      .def_prop_ro("count", [](const Rows& rows) { return rows.batch().count; })
      .def_prop_ro("row_kind", row_kind_of)
      .def_prop_ro(
          "is_table",
          [](const Rows& rows) { return dynamic_cast<const Table*>(&rows.batch()) != nullptr; })
      .def("arrays", arrays_of)
      .def("texts", texts_of)
      .def("numbers", [](const Rows& rows) { return key_column(rows, &RowKey::number); })
      .def("times", [](const Rows& rows) { return key_column(rows, &RowKey::start); })
      .def("matrices", matrices_of)
      .def("without_rows", without_rows)
      .def("read_only",
           [](const Rows& rows) {
             SharedRows shared = *rows.shared;
             shared.is_read_only = true;
             return Rows(std::move(shared));
           })
      .def("crs", crs_of)
      .def("geometry", geometry_of)
      .def("voxels", voxels_of);
}

}  // namespace headrace::python
