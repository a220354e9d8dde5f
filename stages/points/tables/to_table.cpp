// Unpacks points into a table with a column for each attribute. A tile's margin is left out.
//   table: {use: points.to_table, from: records}
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/point_table.hpp>

#include "points/records/converter.hpp"
#include "points/tables/column_link.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

struct UnpackedField : ColumnLink<std::byte> {
  using ColumnLink::ColumnLink;
  std::size_t texts = 0;  ///< A text attribute has this many texts.
};

struct UnpackCell {
  HEADRACE_ANYWHERE void operator()(const UnpackedField& link, std::size_t row) const {
    const std::byte* record = records + row * stride;
    if (link.texts != 0) {
      // An index beyond the list, which only a damaged file holds, gives the empty text.
      const double index = link.field.read(record);
      link.cell.write(index < static_cast<double>(link.texts) ? index : 0, link.row_at(row));
    } else if (link.copied_bytes != 0) {
      copy_number(record + link.field.offset, link.row_at(row), link.copied_bytes);
    } else {
      link.cell.write(link.field.read(record), link.row_at(row));
    }
  }

  const std::byte* records;
  std::size_t stride;
};

std::vector<Column> columns_of(const PointLayout& layout) {
  std::vector<Column> columns;
  for (const Field& field : layout.fields) {
    Scalar scalar = columns.size() < 3 ? Scalar::float64 : unscaled_scalar(field.slot);
    if (field.texts) {
      scalar = Scalar::uint32;
    } else if (columns.size() >= 3 && is_wide_integer(field.slot)) {
      scalar = field.slot.scalar;
    }
    columns.push_back({field.name, scalar, 1, field.texts});
  }
  return columns;
}

struct ToTable : Stage {
  Input<PointRecords> in{this, "points"};
  Output<PointTable> out{this, "table"};

  /// Unpacking takes less time than copying the points to a GPU and the columns back.
  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void process(Context& context) const override {
    const PointRecords& points = context.get(in);
    PointTable table;
    table.layout = points.layout;
    table.columns =
        points.layout ? columns_of(*points.layout) : std::vector<Column>{{"x"}, {"y"}, {"z"}};
    table.count = points.own_count();
    table = context.allocate_like(table);
    if (table.count == 0) return context.put(out, std::move(table));

    std::vector<UnpackedField> links;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      const Column& column = table.columns[i];
      links.emplace_back(table.view<std::byte>(i).data(), size_of(column.scalar),
                         Slot{column.scalar}, points.layout->fields[i].slot);
      if (column.texts) links.back().texts = column.texts->size();
    }
    for_each_cell(context, links, table.count,
                  UnpackCell{points.records().data(), points.layout->stride});
    context.put(out, std::move(table));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<ToTable>("to_table", "Unpack points into a table with a column for each attribute");
}
