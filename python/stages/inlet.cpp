#include "stages/inlet.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <headrace/rebatching.hpp>

#include "pipeline/problems.hpp"
#include "stages/tables.hpp"

namespace headrace::python {
namespace {

[[noreturn]] void refuse_shape(const ForeignArray& array, std::string_view wanted) {
  throw Error(fmt::format("the array's shape is ({}), and must be {}",
                          fmt::join(std::span(array.shape).first(array.axes), ", "), wanted));
}

template <class T>
class ArraySource : public Source {
 public:
  explicit ArraySource(InletRequest its_request, Gives gives = Gives::each_batch)
      : request(std::move(its_request)), out(this, "batches", gives) {}

 protected:
  std::optional<ForeignRows> next(ArrayImporter& importer) const {
    std::optional<ForeignRows> rows = request.supply();
    if (!rows) return rows;
    if (rows->has_columns != std::is_same_v<T, Table>) {
      throw Error(rows->has_columns ? "it takes an array, not columns"
                                    : "it takes a dict of columns, not an array");
    }
    for (const ForeignArray& array : rows->arrays) {
      if (importer.can_read(array)) continue;
      throw Error(fmt::format(
          "an array lies on cuda:{0}, and the pipeline runs elsewhere; give device=\"cuda:{0}\"",
          array.gpu));
    }
    return rows;
  }

  /// Returns the one array of a stream that is a single value.
  ForeignArray only_array(ArrayImporter& importer) const {
    std::optional<ForeignRows> rows = next(importer);
    if (!rows || request.supply()) throw Error("it takes exactly one array");
    return std::move(rows->arrays.front());
  }

  InletRequest request;
  Output<T> out;
};

struct TensorSource : ArraySource<Tensor> {
  using ArraySource::ArraySource;

  void produce(Feed& feed) const override {
    ArrayImporter importer(feed);
    BatchEmitter emitter(feed);
    while (const std::optional<ForeignRows> rows = next(importer)) {
      const Tensor tensor =
          tensor_of(rows->arrays.front(), importer.buffer_of(rows->arrays.front()));
      feed.put(out, tensor);
      emitter.emit(tensor);
    }
    emitter.close();
  }
};

struct TableSource : ArraySource<Table> {
  using ArraySource::ArraySource;

  void produce(Feed& feed) const override {
    ArrayImporter importer(feed);
    BatchEmitter emitter(feed);
    TableMaker tables;
    while (const std::optional<ForeignRows> rows = next(importer)) {
      const Item table = tables.make(*rows, importer.buffers_of(*rows));
      feed.put(out, table);
      emitter.emit(*table.batch);
    }
    emitter.close();
  }
};

struct CoordinatesSource : ArraySource<Coordinates> {
  explicit CoordinatesSource(InletRequest its_request)
      : ArraySource(std::move(its_request), Gives::once) {}

  void produce(Feed& feed) const override {
    ArrayImporter importer(feed);
    feed.put(out, coordinates_of(importer, only_array(importer)));
  }
};

struct VolumeSource : ArraySource<Slab> {
  using ArraySource::ArraySource;

  void produce(Feed& feed) const override {
    ArrayImporter importer(feed);
    const ForeignArray array = only_array(importer);
    if (array.axes < 3 || array.axes > 4 || array.numbers() == 0) {
      refuse_shape(array, "(z, y, x) or (t, z, y, x), with no 0");
    }
    const auto layout = std::make_shared<VolumeLayout>(request.geometry);
    layout->shape[3] = 1;
    std::reverse_copy(array.shape.data(), array.shape.data() + array.axes, layout->shape.begin());
    layout->has_fourth_axis = array.axes == 4;
    if (!layout->has_fourth_axis) layout->fourth_axis = FourthAxis::series;
    const Scalar scalar = feed.attributes_wanted(out) ? array.scalar : Scalar::float32;
    Slab whole(layout, layout->width(), {scalar});
    whole.count = layout->slices();
    whole.buffers = {importer.buffer_of(array, scalar)};
    BatchEmitter emitter(feed);
    for (std::size_t first = 0; first < whole.count; first += layout->depth()) {
      const Item slab = Item::of(whole).slice(first, layout->depth());
      feed.put(out, slab);
      emitter.emit(*slab.batch);
    }
    emitter.close();
  }
};

}  // namespace

Coordinates coordinates_of(ArrayImporter& importer, const ForeignArray& array) {
  if (array.axes != 2 || array.shape[1] < 2 || array.shape[1] > Coordinates::most_dimensions) {
    refuse_shape(array, "(points, 2 to 8)");
  }
  points::require_32_bit_rows(array.rows());
  Coordinates points(static_cast<int>(array.shape[1]));
  points.count = array.rows();
  points.buffers = {importer.buffer_of(array, Scalar::float64)};
  return points;
}

void add_inlet(Pipeline& pipeline, Device device, const InletRequest& request) {
  const Step step{.device = name_of(device)};
  if (request.kind == "tensor") {
    pipeline.add<TensorSource>(request.name, step, request);
  } else if (request.kind == "table") {
    pipeline.add<TableSource>(request.name, step, request);
  } else if (request.kind == "coordinates") {
    pipeline.add<CoordinatesSource>(request.name, step, request);
  } else if (request.kind == "volume") {
    pipeline.add<VolumeSource>(request.name, step, request);
  } else {
    throw UsageError(
        unknown_name("kind of inlet", request.kind, {"tensor", "table", "coordinates", "volume"}));
  }
}

}  // namespace headrace::python
