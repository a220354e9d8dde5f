// Keeps some of a table's rows and columns.
//   dark: {use: table.select, from: levels, with: {where: "mean_0 < 20", columns: [mean_0]}}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/table/where/parser.hpp>

#include "table/cells.hpp"

using namespace headrace;
using namespace headrace::table;

namespace {

/// Packs each row into a record, which is what a condition is tested on. A record also has the
/// row's number and time.
class RowRecord {
 public:
  explicit RowRecord(const Table& table) : table_(table), series_(series_of(table)) {
    for (const Series& series : series_) {
      const Column& column = table.columns[series.column];
      add_field(series.name, column.scalar).texts = column.texts;
    }
    has_keys_ = (table.count == 0 || table.row_keys.are_known()) && !table.row_name.empty();
    if (has_keys_) add_field(table.row_name, Scalar::int64);
    if (has_keys_) add_field("time", Scalar::float64);
  }

  std::span<const Field> fields() const { return fields_; }

  std::span<const std::byte> bytes() const { return bytes_; }

  void load(std::size_t row) {
    std::size_t index = 0;
    const auto store = [&](auto value) {
      std::memcpy(&bytes_[fields_[index++].slot.offset], &value, sizeof(value));
    };
    for (const Series& series : series_) with_value(table_, series, row, store);
    if (!has_keys_) return;
    store(table_.row_keys[row].number);
    store(table_.row_keys[row].start);
  }

 private:
  Field& add_field(const std::string& name, Scalar scalar) {
    fields_.push_back({name, {scalar, static_cast<std::uint32_t>(bytes_.size())}});
    bytes_.resize(bytes_.size() + size_of(scalar));
    return fields_.back();
  }

  const Table& table_;
  std::vector<Series> series_;
  bool has_keys_ = false;
  std::vector<Field> fields_;
  std::vector<std::byte> bytes_;
};

std::vector<std::uint32_t> rows_where(Context& context, const Table& table,
                                      const std::string& condition) {
  RowRecord record(table);
  const where::Condition holds(
      context, where::compile(condition, record.fields(), "the table has no column"),
      record.bytes(), 0);
  std::vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < table.count; ++row) {
    record.load(row);
    if (holds(0)) rows.push_back(row);
  }
  return rows;
}

struct Select : Stage {
  Input<Table> in{this, "table"};
  Output<Table> out{this, "table"};
  Option<std::string> condition{
      this, "where", "", "The condition that rows must meet, such as mean_0 < 20 and time > 5"};
  ListOption<std::string> columns{
      this, "columns", "",
      "The columns to keep, in order; NEW=OLD renames one; by default all are kept"};

  bool reads_keys() const override { return !(*condition).empty(); }
  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  void process(Context& context) const override {
    const Table& table = context.get(in);
    if (table.count == 0 && table.columns.empty()) return context.put(out, Table());
    Table kept = rows_of(table);
    const std::vector<std::string> wanted = *columns;
    for (std::size_t column = 0; wanted.empty() && column < table.columns.size(); ++column) {
      add_column(kept, table, column, table.columns[column].name);
    }
    for (const std::string& item : wanted) {
      if (item == table.row_name) continue;  // The rows' numbers are always kept.
      const std::size_t equals = std::ranges::count(table.columns, item, &Column::name) > 0
                                     ? std::string::npos
                                     : item.find('=');
      add_column(kept, table, column_named(table, item.substr(equals + 1)), item.substr(0, equals));
    }
    if (reads_keys()) kept = context.select(kept, rows_where(context, table, *condition));
    context.put(out, HeadedTable(std::move(kept)));
  }
};

}  // namespace

HEADRACE_PLUGIN(table, registry) {
  registry.add<Select>("select",
                       "Keep the rows that meet a condition, and the columns that are named", 2);
}
