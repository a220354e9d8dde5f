// Finds each point's k nearest others, or each query's k nearest points.
//   nearest: {use: points.neighbours, from: {points: scan, queries: targets}, with: {k: 16}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/search.hpp>

using namespace headrace;
using namespace headrace::points;

namespace {

void enter(Context& context, NearestPoints& table, const Answers answers) {
  std::int64_t* indices = table.indices().data();
  double* distances = table.distances().data();
  const auto k = static_cast<std::uint32_t>(answers.k);
  for_each(context, answers.rows.size() * k, [=] HEADRACE_ANYWHERE(std::size_t i) {
    const Neighbour neighbour = answers.neighbours[i];
    const std::size_t at = std::size_t{answers.rows[i / k]} * k + i % k;
    indices[at] = neighbour.exists() ? std::int64_t{neighbour.row} : -1;
    distances[at] = neighbour.distance;
  });
}

struct Neighbours : Stage {
  Input<Coordinates> in{this, "points"};
  Input<Coordinates> queries_in{this, "queries", Need::optional};
  Output<NearestPoints> out{this, "nearest"};
  Option<int> k{this, "k", 8, "Neighbours of each point", between(1, most_neighbours)};
  OptionalNumber radius{this, "radius", "Only points at most this far away count", at_least(0)};
  Option<std::string> method{this, "method", "exact", "Shifted sorting may miss some neighbours",
                             one_of({"exact", "shifted"})};
  Option<int> shifts{this, "shifts", 5, "For shifted: sorts for each order of the axes",
                     between(1, 64)};
  Option<int> orders{this, "orders", 1, "For shifted: orders of the axes", between(1, 720)};
  Option<int> window{this, "window", 1,
                     "For shifted: a query sees this many times k points on either side",
                     between(1, 1024)};

  double cpu_seconds(Workloads work) const override {
    return (200e-9 + 50e-9 * k) * max(work[0].rows, work[1].rows);
  }

  void process(Context& context) const override {
    const Coordinates& points = context.get(in);
    const Coordinates& queries = context.get(queries_in);
    if (points.dimensions == 0) throw Error("no points were given");
    require_lengths(points);
    Question question{points, {}, k};
    if (queries.dimensions > 0) {
      require_same_axes(points, queries, "the query cloud");
      question.queries = queries;
    }
    if (*radius) question.most_squared = squared_limit(**radius);
    const bool is_exact = *method == "exact";
    if (!is_exact) require_orders(points.dimensions);

    const std::size_t rows = question.queries.value_or(question.data).count;
    context.require_memory(rows * k * sizeof(Neighbour) * (is_exact ? 1 : 2) +
                           question.data.tree_bytes() +
                           (question.queries ? question.queries->tree_bytes() : 0));
    auto table = context.allocate<NearestPoints>(rows, k);
    fill(context, table.indices(), std::int64_t{-1});
    fill(context, table.distances(), HUGE_VAL);
    const auto take = [&](const Answers& answers) { enter(context, table, answers); };
    if (is_exact) {
      find_exactly(context, question, take);
    } else {
      find_by_shifting(context, question, {shifts, window * k, orders}, take);
    }
    context.put(out, std::move(table));
  }

  void require_orders(int dimensions) const {
    int all = 1;
    for (int factor = 2; factor <= dimensions; ++factor) all *= factor;
    if (orders <= all) return;
    throw Error("orders is " + std::to_string(*orders) + ", and " + std::to_string(dimensions) +
                " axes have only " + std::to_string(all));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Neighbours>("neighbours", "Find each point's nearest neighbours");
}
