// Packs a table into point records. It needs the columns x, y and z, or `positions`, and the other
// columns become attributes. The records' layout depends on all rows, so the table is held to its
// end.
//   records: {use: points.from_table, from: table, with: {crs: "EPSG:25832+7837"}}
#include <algorithm>
#include <cfloat>
#include <headrace/plugin.hpp>
#include <headrace/point_reader.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/point_table.hpp>
#include <set>
#include <unordered_map>

#include "points/records/converter.hpp"
#include "points/tables/column_link.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

constexpr std::uint64_t no_row = UINT64_MAX;

/// Joins the lists of texts that the batches of a column bring.
class TextList {
 public:
  /// The texts of the source's field keep their numbers. Every list starts with the empty text.
  explicit TextList(const Field* source)
      : texts_(source != nullptr ? *source->texts : std::vector<std::string>{""}) {
    for (std::size_t i = 0; i < texts_.size(); ++i) places_.emplace(texts_[i], i);
  }

  /// Returns the place of each text in the joined list, and adds those that are new.
  std::vector<std::uint32_t> places_of(const std::vector<std::string>& texts) {
    std::vector<std::uint32_t> places;
    places.reserve(texts.size());
    for (const std::string& text : texts) {
      const auto [entry, is_new] = places_.emplace(text, texts_.size());
      if (is_new) texts_.push_back(text);
      places.push_back(entry->second);
    }
    return places;
  }

  const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::vector<std::string> texts_;
  std::unordered_map<std::string, std::uint32_t> places_;
};

/// One number in each row of a table, which becomes a field of the records.
struct TableAttribute {
  std::string name;
  std::size_t column = 0;
  Slot cell;
  /// This is the source's field of the same name, for as long as it holds all the values.
  const Field* source = nullptr;
  std::optional<TextList> texts{};
};

struct HeldTable {
  std::vector<Column> columns;
  std::shared_ptr<const PointLayout> source;
  std::vector<TableAttribute> attributes;  ///< The first three are x, y and z.
  std::vector<Table> batches;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

std::string attribute_name(const Column& column, std::size_t part) {
  if (column.width == 1) return column.name;
  if (column.width == 3 && column.name == "positions") return {"xyz"[part]};
  if (column.width == 3 && column.name == "normals") return std::string("normal_") + "xyz"[part];
  return column.name + "_" + std::to_string(part);
}

void move_axes_to_front(std::vector<TableAttribute>& attributes,
                        const std::vector<Column>& columns) {
  for (const std::string axis : {"z", "y", "x"}) {
    const auto found = std::ranges::find(attributes, axis, &TableAttribute::name);
    if (found == attributes.end()) {
      std::string names;
      for (const Column& column : columns) {
        names += (names.empty() ? "" : ", ") + column.name;
        if (column.width != 1) names += " of width " + std::to_string(column.width);
      }
      throw Error(
          "points need the columns x, y and z, or a column positions of width 3, and the table "
          "has " +
          (names.empty() ? "no columns" : names));
    }
    if (found->texts) throw Error("the column " + axis + " holds text, and numbers are needed");
    std::rotate(attributes.begin(), found, found + 1);
  }
}

std::vector<TableAttribute> attributes_of(const std::vector<Column>& columns,
                                          const PointLayout* source) {
  std::vector<TableAttribute> attributes;
  std::set<std::string> names;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    if (column.name.empty()) throw Error("a column of the table has no name");
    if (column.width == 0) throw Error("the column " + column.name + " has a width of 0");
    if (column.texts && column.scalar != Scalar::uint32) {
      throw Error("the column " + column.name + " holds text, so its type must be uint32");
    }
    for (std::size_t part = 0; part < column.width; ++part) {
      require_short_record(bytes += size_of(column.scalar));
      const auto offset = static_cast<std::uint32_t>(part * size_of(column.scalar));
      TableAttribute attribute{attribute_name(column, part), i, {column.scalar, offset}};
      if (!names.insert(attribute.name).second) {
        throw Error("two columns of the table give the attribute " + attribute.name +
                    "; drop or rename one");
      }
      const Field* own = source != nullptr ? source->find(attribute.name) : nullptr;
      if (own != nullptr && !own->texts == !column.texts) attribute.source = own;
      if (column.texts) attribute.texts.emplace(attribute.source);
      attributes.push_back(std::move(attribute));
    }
  }
  move_axes_to_front(attributes, columns);
  return attributes;
}

void require_same_columns(const std::vector<Column>& first, const Table& table, std::uint64_t row) {
  const auto is_same = [](const Column& a, const Column& b) {
    return a.name == b.name && a.scalar == b.scalar && a.width == b.width && !a.texts == !b.texts;
  };
  if (!std::ranges::equal(first, table.columns, is_same)) {
    throw Error("the table's columns change their names or types at row " + std::to_string(row));
  }
}

ColumnLink<const std::byte> link_of(const Table& table, const TableAttribute& attribute,
                                    const Slot& field) {
  const Column& column = table.columns[attribute.column];
  return {table.view<std::byte>(attribute.column).data(), column.width * size_of(column.scalar),
          attribute.cell, field};
}

/// Returns whether a slot gives a value back after storing it.
HEADRACE_ANYWHERE inline bool gives_back(Slot slot, double value) {
  std::byte record[sizeof(double)] = {};  // NOLINT(*-avoid-c-arrays)
  slot.offset = 0;
  slot.write(value, record);
  const double stored = slot.read(record);
  if (stored == value || (std::isnan(stored) && std::isnan(value))) return true;
  if (!slot.is_scaled()) return false;
  // Arithmetic on a scaled value leaves noise, which does not take it off its grid.
  const double noise = 4 * DBL_EPSILON * fmax(fabs(stored), fabs(slot.add));
  return fabs(stored - value) <= (slot.is_real() ? noise : fmax(noise, 1e-4 * fabs(slot.scale)));
}

/// Holds the first rows of a batch whose values have a fault, or `no_row`.
struct FaultyRows {
  std::uint64_t invalid = no_row;  ///< The value is no finite coordinate, or no index of a text.
  std::uint64_t misfit = no_row;   ///< The source's field cannot hold the value.
};

struct CheckedColumn {
  ColumnLink<const std::byte> link;
  bool is_bounded;  ///< Values must be less than `bound` in magnitude, which NaN is not.
  double bound;
  bool is_wide;  ///< The column holds 64-bit integers.
  FaultyRows* faults;
};

struct CheckCell {
  HEADRACE_ANYWHERE void operator()(const CheckedColumn& checked, std::size_t row) const {
    const double value = checked.link.cell.read(checked.link.row_at(row));
    if (checked.is_bounded && !(fabs(value) < checked.bound)) {
      atomic_min<std::uint64_t>(checked.faults->invalid, row);
    }
    if (checked.link.copied_bytes != 0) return;
    // A conversion goes through a double, which holds integers of up to 53 bits.
    if ((checked.is_wide && fabs(value) >= 0x1p53) || !gives_back(checked.link.field, value)) {
      atomic_min<std::uint64_t>(checked.faults->misfit, row);
    }
  }
};

/// Throws an `Error` for an invalid value, and gives up the source's fields that are too narrow.
void check_values(Context& context, const Table& table, HeldTable& held) {
  const auto faults = filled(context, held.attributes.size(), FaultyRows{});
  std::vector<CheckedColumn> checks;
  for (std::size_t i = 0; i < held.attributes.size(); ++i) {
    const TableAttribute& attribute = held.attributes[i];
    const auto& texts = table.columns[attribute.column].texts;
    const CheckedColumn check{
        link_of(table, attribute,
                attribute.source != nullptr ? attribute.source->slot : attribute.cell),
        i < 3 || texts, texts ? static_cast<double>(texts->size()) : HUGE_VAL,
        is_wide_integer(attribute.cell), &faults[i]};
    if (check.is_bounded || check.link.copied_bytes == 0) checks.push_back(check);
  }
  for_each_cell(context, checks, table.count, CheckCell{});

  const std::vector<FaultyRows> found = context.download(faults);
  const auto first = std::ranges::min_element(found, {}, &FaultyRows::invalid);
  if (first->invalid != no_row) {
    const TableAttribute& attribute = held.attributes[first - found.begin()];
    throw Error(attribute.name + " in row " + std::to_string(held.rows + first->invalid) +
                (attribute.texts ? " is an index beyond the column's list of texts"
                                 : " is not a finite number; drop the rows that have no position"));
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i].misfit != no_row) held.attributes[i].source = nullptr;
  }
}

/// The channels of a colour share one range, so they leave the source's fields together.
void settle_colour(std::vector<TableAttribute>& attributes, PointLayout& layout) {
  const auto is_new_channel = [](const TableAttribute& attribute) {
    return is_colour(attribute.name) && attribute.source == nullptr;
  };
  if (std::ranges::none_of(attributes, is_new_channel)) return;
  layout.white = 0;
  for (TableAttribute& attribute : attributes) {
    if (is_colour(attribute.name)) attribute.source = nullptr;
  }
}

/// The source's fields keep their order and their places, by which a writer knows them. Any other
/// attribute gets its column's type, after the end of the source's record.
PointLayout layout_for(HeldTable& held) {
  PointLayout layout = held.source ? *held.source : PointLayout();
  settle_colour(held.attributes, layout);
  const auto place_in_source = [&](const TableAttribute& attribute) {
    return std::ranges::find(layout.fields, attribute.name, &Field::name) - layout.fields.begin();
  };
  std::ranges::stable_sort(std::span(held.attributes).subspan(3), {}, place_in_source);
  layout.fields.clear();
  for (const TableAttribute& attribute : held.attributes) {
    if (attribute.source != nullptr) {
      layout.fields.push_back(*attribute.source);
    } else {
      if (layout.fields.size() < 3) layout.suggested_grid[layout.fields.size()] = 0;
      layout.add(attribute.name, attribute.cell.scalar);
    }
  }
  require_short_record(layout.stride);
  // Without this attribute, nothing says which of several stations a point belongs to.
  const Field* scan = layout.find("scan");
  if (max(layout.scans, layout.stations.size()) > 1 &&
      (scan == nullptr || held.attributes[scan - layout.fields.data()].texts)) {
    layout.stations.clear();
    layout.scans = 0;
  }
  layout.most_points = held.rows;
  layout.left_out.clear();
  return layout;
}

struct PackedColumn {
  ColumnLink<const std::byte> link;
  /// For a column of text, this gives each text's place in the joined list.
  const std::uint32_t* places = nullptr;
};

struct PackCell {
  HEADRACE_ANYWHERE void operator()(const PackedColumn& packed, std::size_t row) const {
    const ColumnLink<const std::byte>& link = packed.link;
    std::byte* record = records + row * stride;
    const std::byte* cell = link.row_at(row) + link.cell.offset;
    if (packed.places != nullptr) {
      link.field.write(packed.places[load_unaligned<std::uint32_t>(cell)], record);
    } else if (link.copied_bytes != 0) {
      copy_number(cell, record + link.field.offset, link.copied_bytes);
    } else {
      link.field.write(link.cell.read(link.row_at(row)), record);
    }
  }

  std::byte* records;
  std::size_t stride;
};

/// Fills the records, and gives the layout's text attributes their lists.
void pack_batches(Context& context, HeldTable& held, PointLayout& layout,
                  std::span<std::byte> records) {
  fill(context, records, std::byte{});
  // Batches often share a list, which is then looked up and uploaded only once.
  std::vector<const std::vector<std::string>*> lists(held.attributes.size());
  std::vector<const std::uint32_t*> places(held.attributes.size());
  for (const Table& table : held.batches) {
    context.keep_going();
    std::vector<PackedColumn> links;
    for (std::size_t i = 0; i < held.attributes.size(); ++i) {
      TableAttribute& attribute = held.attributes[i];
      const auto* texts = table.columns[attribute.column].texts.get();
      if (attribute.texts && texts != std::exchange(lists[i], texts)) {
        places[i] = context.upload<std::uint32_t>(attribute.texts->places_of(*texts)).data();
      }
      links.push_back({link_of(table, attribute, layout.fields[i].slot), places[i]});
    }
    for_each_cell(context, links, table.count, PackCell{records.data(), layout.stride});
    records = records.subspan(table.count * layout.stride);
  }
  for (std::size_t i = 0; i < held.attributes.size(); ++i) {
    if (const auto& list = held.attributes[i].texts) {
      layout.fields[i].texts = std::make_shared<std::vector<std::string>>(list->texts());
    }
  }
  // The batches came with earlier calls, so the runtime does not know that this one reads them.
  context.wait();
  held.batches.clear();
}

struct FromTable : Stage {
  Input<Table> in{this, "table", Need::in_order};
  Output<PointRecords> out{this, "points", Gives::once};
  Option<std::string> crs{this, "crs", "",
                          "The coordinate system that the points are in, such as EPSG:25832+7837"};

  /// Packing takes less time than copying the columns to a GPU and the points back.
  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void start(Context& /*context*/) const override {
    if (!(*crs).empty()) Crs::from_option("crs", *crs);
  }

  void process(Context& context) const override {
    const Table& table = context.get(in);
    if (table.count == 0 && table.columns.empty()) return;
    auto& held = context.state<HeldTable>();
    if (held.attributes.empty()) {
      const auto* points = dynamic_cast<const PointTable*>(&table);
      if (points != nullptr) held.source = points->layout;
      held.columns = table.columns;
      held.attributes = attributes_of(table.columns, held.source.get());
    }
    require_same_columns(held.columns, table, held.rows);
    if (table.count == 0) return;
    check_values(context, table, held);
    // The first batch is in memory whatever this stage does.
    if (!held.batches.empty()) {
      for (const Buffer& buffer : table.buffers) held.bytes += buffer.size();
      context.require_memory(held.bytes);
    }
    held.batches.push_back(table);
    held.rows += table.count;
  }

  void finish(Context& context) const override {
    auto& held = context.state<HeldTable>();
    if (held.attributes.empty()) return context.put(out, PointRecords());
    const auto layout = std::make_shared<PointLayout>(layout_for(held));
    if (!(*crs).empty()) assume_crs(context, *layout);
    context.require_memory(held.bytes + held.rows * layout->stride);
    auto records = context.allocate<PointRecords>(held.rows, layout);
    pack_batches(context, held, *layout, records.records());
    context.put(out, std::move(records));
  }

  void assume_crs(Context& context, PointLayout& layout) const {
    settle_crs(layout, *crs);
    if (std::exchange(layout.left_out, {}).empty()) return;
    context.warn("crs_replaced", "crs=" + *crs + " replaces the points' own coordinate system", 1);
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<FromTable>("from_table", "Pack a table with x, y and z into point records");
}
