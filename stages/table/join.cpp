// Puts the columns of several tables side by side, for the rows that all of them have.
//   both: {use: table.join, from: [threshold, levels]}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>

#include "table/cells.hpp"

using namespace headrace;
using namespace headrace::table;

namespace {

struct Join : Stage {
  InputList<Table> in{this, "tables"};
  Output<Table> out{this, "table"};

  double cpu_seconds(Workloads /*work*/) const override { return 0; }

  /// The runtime has already matched the rows by their keys.
  void process(Context& context) const override {
    const std::vector<const Table*> tables = context.get_all(in);
    const std::vector<std::string> names = context.feeders(in);
    const auto is_absent = [](const Table* table) {
      return table->count == 0 && table->columns.empty();
    };
    if (std::ranges::any_of(tables, is_absent)) return context.put(out, Table());
    const bool has_rows = std::ranges::all_of(tables, &Table::count);
    const auto table_at = [&](std::size_t index) {
      return has_rows ? *tables[index]
                      : context.select(*tables[index], std::vector<std::uint32_t>());
    };
    Table joined = rows_of(table_at(0));
    for (std::size_t index = 0; index < tables.size(); ++index) {
      const Table table = table_at(index);
      if (table.row_name != joined.row_name || table.count != joined.count ||
          (has_rows && table.row_keys.are_lost() != joined.row_keys.are_lost())) {
        throw Error(fmt::format(R"(the rows of "{}" and "{}" do not belong together)",
                                names.front(), names[index]));
      }
      for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const std::string& name = table.columns[column].name;
        const auto has_name = [&](const Table* other) {
          return std::ranges::count(other->columns, name, &Column::name) > 0;
        };
        const bool is_shared = std::ranges::count_if(tables, has_name) > 1;
        add_column(joined, table, column,
                   is_shared ? fmt::format("{}_{}", names[index], name) : name);
      }
    }
    context.put(out, HeadedTable(std::move(joined)));
  }
};

}  // namespace

HEADRACE_PLUGIN(table, registry) {
  registry.add<Join>("join", "Put tables side by side, matching their rows by frame number");
}
