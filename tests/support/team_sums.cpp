// This stage adds up the terms in each row of a table with `Team::sum`, for the device tests.
//   sums: {use: faults.team_sums, from: terms}
#include <cstdint>
#include <headrace/framework.hpp>
#include <type_traits>
#include <vector>
using namespace headrace;

namespace {

/// Every member of a row's team writes the sum that it got.
template <class Term, class Sum>
void sum_column(Context& context, const Table& table, std::size_t column, Table& results) {
  const auto counts = table.view<std::int32_t>(0);
  const auto terms = table.view<Term>(column);
  const auto sums = results.view<Sum>(column - 1);
  const std::size_t width = table.columns[column].width;
  const auto sum_row = [=] HEADRACE_ANYWHERE(std::size_t row, Team team, char& /*memory*/) {
    const auto sum = team.sum(counts[row], [&](int i) { return terms[row * width + i]; });
    static_assert(std::is_same_v<decltype(sum), const Sum>);
    team.each(Team::gpu_threads, [&](int member) { sums[row * Team::gpu_threads + member] = sum; });
  };
  for_each_in_teams<char>(context, table.count, sum_row, 1);
}

/// The input's columns are the number of terms to add, and then floats, doubles, 64-bit integers
/// and flags.
struct TeamSums : Stage {
  Input<Table> in{this, "terms"};
  Output<Table> out{this, "sums"};

  void process(Context& context) const override {
    const Table& table = context.get(in);
    const std::vector<Column> columns = {{"floats", Scalar::float32, Team::gpu_threads},
                                         {"doubles", Scalar::float64, Team::gpu_threads},
                                         {"integers", Scalar::int64, Team::gpu_threads},
                                         {"flags", Scalar::int32, Team::gpu_threads}};
    auto results = context.allocate<Table>(table.count, "row", columns);
    sum_column<float, float>(context, table, 1, results);
    sum_column<double, double>(context, table, 2, results);
    sum_column<std::int64_t, std::int64_t>(context, table, 3, results);
    sum_column<bool, int>(context, table, 4, results);
    context.put(out, std::move(results));
  }
};

}  // namespace

HEADRACE_PLUGIN(faults, registry) {
  registry.add<TeamSums>("team_sums", "Add up the terms in each row");
}
