// Sums up a table's columns for each shot, for each value of a column, or as a whole.
//   summary: {use: table.aggregate, from: {table: levels, shots: film}, with: {functions: [max]}}
#include <cmath>
#include <cstring>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/video/shots.hpp>
#include <map>
#include <optional>

#include "table/cells.hpp"

using namespace headrace;
using namespace headrace::table;

namespace {

/// Sums up numbers in one pass, and leaves out NaN. Welford's update keeps the deviation accurate
/// where the mean is large.
class Moments {
 public:
  void add(double value) {
    if (std::isnan(value)) return;
    const double before = count_ > 0 ? sum_ / count_ : value;
    count_ += 1;
    sum_ += value;
    squares_ += (value - before) * (value - sum_ / count_);
    least_ = std::fmin(least_, value);
    most_ = std::fmax(most_, value);
  }

  double result(std::string_view function) const {
    if (function == "sum") return sum_;
    if (function == "min") return least_;
    if (function == "max") return most_;
    if (count_ == 0) return NAN;
    return function == "mean" ? sum_ / count_ : std::sqrt(max(squares_, 0.0) / count_);
  }

 private:
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double least_ = NAN;
  double most_ = NAN;
};

struct Group {
  std::string text{};                 ///< This is the value of the column `by`, as text.
  std::array<std::byte, 8> number{};  ///< This is the same value in the column's own type.
  std::uint64_t rows = 0;
  std::vector<Moments> moments{};
};

struct Groups {
  std::optional<std::vector<Series>> series;
  std::vector<Group> all;
  std::map<std::string, std::size_t> by_value;
  bool is_by_text = false;
  Scalar by_scalar = Scalar::float64;
  std::vector<Shot> shots;
};

/// Builds a table on the host, a column at a time.
class TableBuilder {
 public:
  TableBuilder(Context& context, std::string row_name, std::size_t rows)
      : context_(context), table_(std::move(row_name), {}) {
    table_.count = rows;
  }

  template <class T, class ValueOf>
  void add(Column column, ValueOf value_of) {
    table_.columns.push_back(std::move(column));
    const auto values =
        table_.buffers.emplace_back(context_.buffer<T>(table_.count)).template as<T>();
    for (std::size_t row = 0; row < values.size(); ++row) {
      values[row] = static_cast<T>(value_of(row));
    }
  }

  Table take() { return std::move(table_); }

 private:
  Context& context_;
  Table table_;
};

struct Aggregate : Stage {
  Input<Table> in{this, "table", Need::in_order};
  Input<Shots> shots{this, "shots", Need::optional};
  Output<Table> out{this, "table", Gives::once};
  Option<std::string> by{this, "by", "", "Give a row for each value of this column"};
  ListOption<std::string> functions{this, "functions", "mean",
                                    "What to work out for each column of numbers",
                                    one_of({"mean", "min", "max", "sum", "deviation"})};

  bool reads_keys() const override { return true; }
  double cpu_seconds(Workloads /*work*/) const override { return 0; }
  bool is_by_shot(const Context& context) const { return !context.feeders(shots).empty(); }

  void start(Context& context) const override {
    if (is_by_shot(context) && !(*by).empty()) {
      throw Error("rows are grouped by shots or by a column, not by both");
    }
    if (!is_by_shot(context) && (*by).empty()) context.state<Groups>().all.resize(1);
  }

  void process(Context& context) const override {
    const Table& table = context.get(in);
    auto& groups = context.state<Groups>();
    if (is_by_shot(context) && groups.shots.empty()) {
      groups.shots.assign(context.get(shots).rows().begin(), context.get(shots).rows().end());
      groups.all.resize(groups.shots.size());
    }
    if (table.count == 0 && table.columns.empty()) return;
    if (is_by_shot(context) && table.row_name != "frame") {
      throw Error("only a table of frames can be summed up by shot");
    }
    std::vector<Series> series = series_of(table);
    std::erase_if(series, [&](const Series& one) {
      return table.columns[one.column].texts || one.name == *by;
    });
    if (!groups.series) groups.series = series;
    if (!std::ranges::equal(series, *groups.series, {}, &Series::name, &Series::name)) {
      throw Error("the table's columns change within the stream");
    }
    const bool is_by_value = !(*by).empty();
    const std::size_t column = is_by_value ? column_named(table, *by) : 0;
    for (std::size_t row = 0; row < table.count; ++row) {
      Group* group = groups.all.data();
      if (is_by_value) group = &group_by_value(groups, table, column, row);
      if (is_by_shot(context)) group = group_by_shot(groups, table.row_keys[row].number);
      if (group == nullptr) continue;
      ++group->rows;
      group->moments.resize(series.size());
      for (std::size_t i = 0; i < series.size(); ++i) {
        with_value(table, series[i], row,
                   [&](auto value) { group->moments[i].add(static_cast<double>(value)); });
      }
    }
  }

  static Group* group_by_shot(Groups& groups, std::uint64_t frame) {
    const auto shot = std::ranges::lower_bound(groups.shots, frame, {}, &Shot::last);
    return shot != groups.shots.end() && shot->first <= frame
               ? &groups.all[shot - groups.shots.begin()]
               : nullptr;
  }

  /// Groups come in the order of their first rows.
  static Group& group_by_value(Groups& groups, const Table& table, std::size_t column,
                               std::size_t row) {
    if (table.columns[column].width != 1) {
      throw Error("rows can be grouped only by a column of one value");
    }
    const std::string* text = text_at(table, column, row);
    groups.is_by_text = text != nullptr;
    groups.by_scalar = table.columns[column].scalar;
    Group group;
    with_value(table, {"", column}, row, [&](auto value) {
      group.text = text != nullptr ? *text : fmt::format("{}", value);
      std::memcpy(group.number.data(), &value, sizeof(value));
    });
    const auto [place, is_new] = groups.by_value.try_emplace(group.text, groups.all.size());
    if (is_new) groups.all.push_back(std::move(group));
    return groups.all[place->second];
  }

  void add_group_columns(TableBuilder& table, const Groups& groups, bool by_shot) const {
    if (by_shot) {
      table.add<std::uint64_t>({"first", Scalar::uint64},
                               [&](std::size_t row) { return groups.shots[row].first; });
      table.add<std::uint64_t>({"last", Scalar::uint64},
                               [&](std::size_t row) { return groups.shots[row].last; });
      const auto rounded = [](double seconds) { return std::round(seconds * 1e6) / 1e6; };
      table.add<double>({"start"},
                        [&](std::size_t row) { return rounded(groups.shots[row].start); });
      table.add<double>({"end"}, [&](std::size_t row) { return rounded(groups.shots[row].end); });
    } else if (groups.is_by_text) {
      std::vector<std::string> texts(groups.all.size());
      std::ranges::transform(groups.all, texts.begin(), &Group::text);
      table.add<std::uint32_t>(Column::of_texts(*by, std::move(texts)), std::identity());
    } else if (!(*by).empty()) {
      visit(groups.by_scalar, [&]<class T>(T /*zero*/) {
        table.add<T>({*by, groups.by_scalar}, [&](std::size_t row) {
          return load_unaligned<T>(groups.all[row].number.data());
        });
      });
    }
    table.add<std::uint64_t>({"count", Scalar::uint64},
                             [&](std::size_t row) { return groups.all[row].rows; });
  }

  void finish(Context& context) const override {
    auto& groups = context.state<Groups>();
    TableBuilder table(context, is_by_shot(context) ? "shot" : "", groups.all.size());
    add_group_columns(table, groups, is_by_shot(context));
    const std::vector<Series> series = groups.series.value_or(std::vector<Series>());
    for (Group& group : groups.all) group.moments.resize(series.size());
    for (std::size_t i = 0; i < series.size(); ++i) {
      for (const std::string& function : *functions) {
        table.add<double>({series[i].name + "_" + function}, [&](std::size_t row) {
          return groups.all[row].moments[i].result(function);
        });
      }
    }
    Table made = table.take();
    made.first_number = 1;  // Shot lists count from 1.
    context.put(out, std::move(made));
  }
};

}  // namespace

HEADRACE_PLUGIN(table, registry) {
  registry.add<Aggregate>("aggregate",
                          "Sum up columns by shot, by the values of a column, or as a whole", 2);
}
