// Defines the table that holds points with a column for each attribute.
#pragma once

#include <headrace/points/layout.hpp>
#include <headrace/table.hpp>
#include <memory>

namespace headrace {

/// `points.to_table` gives this table, and `points.from_table` turns it back into records. Its
/// columns x, y and z are in the file's units.
struct HEADRACE_API PointTable : Table {
  static constexpr DataType type{"point table", "Points with a column for each attribute",
                                 Weight::bulky, &Table::type, built_in};

  PointTable() : Table("point", {}) {}

  bool matters_when_empty() const override { return !columns.empty(); }

  /// This is the layout of the points' source, or null. The columns need not match its fields, so a
  /// table with changed, added or removed columns can keep it.
  std::shared_ptr<const PointLayout> layout;
};

}  // namespace headrace
