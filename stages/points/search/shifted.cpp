// Shifted sorting: data and queries are put in Morton order several times, each time moved a little
// or with the axes in another order, and each query is offered the data on either side of it.
#include <algorithm>
#include <headrace/points/octree.hpp>

#include "points/search/box_tree.hpp"
#include "points/search/candidates.hpp"
#include "points/search/request_checks.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {
namespace {

/// Returns the data's rows followed by the queries' rows.
PointSet joined(Context& context, const PointSet data, const PointSet queries) {
  const std::size_t split = data.count * data.dimensions;
  const auto values = context.scratch<double>(split + queries.count * data.dimensions);
  for_each(context, values.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    values[i] = i < split ? data.values[i] : queries.values[i - split];
  });
  return {values, data.dimensions};
}

/// Returns a curve for each sort. The axes are rotated through all their places before they are
/// permuted otherwise, so that even a few orders differ in which axis leads.
std::vector<Curve> curves_of(int dimensions, const ShiftedSortOptions& options) {
  std::vector<Curve> curves;
  Curve curve{.dimensions = dimensions, .scale = 0.75};
  const auto ranks = std::span(curve.ranks).first(dimensions);
  for (int order = 1; order <= options.orders; ++order) {
    for (int shift = 0; shift < options.shifts; ++shift) {
      curve.shift = 0.25 * shift / options.shifts;
      curves.push_back(curve);
    }
    std::ranges::rotate(ranks, ranks.begin() + 1);
    if (order % dimensions == 0) std::ranges::next_permutation(ranks.subspan(1));
  }
  return curves;
}

struct IsData {
  HEADRACE_ANYWHERE bool operator()(std::size_t place) const { return rows[place] < data_rows; }
  std::span<const std::uint32_t> rows;
  std::size_t data_rows;
};

template <std::size_t D>
struct OfferWindow {
  HEADRACE_ANYWHERE void operator()(std::size_t place) const {
    if (all.rows[place] < first_query) return;
    const std::span<Neighbour> known = results.neighbours_of(all.rows[place] - first_query);
    CandidateHeap candidates(known);
    SearchBound bound{squared_radius};
    bound.narrow_to(candidates.last());
    const std::size_t rank =
        first_query == 0 ? place
                         : lower_bound_index(data_places, static_cast<std::uint32_t>(place));
    const std::size_t end =
        headrace::min(rank + window + (first_query == 0 ? 1 : 0), data_places.size());
    for (std::size_t i = rank - headrace::min(rank, window); i < end; ++i) {
      const double squared = squared_distance(all.points[place], all.points[data_places[i]]);
      const std::uint32_t row = all.rows[data_places[i]];
      bool is_new = data_places[i] != place && bound.admits(squared, row);
      for (std::size_t n = 0; is_new && n < known.size(); ++n) is_new = known[n].row != row;
      if (!is_new) continue;
      candidates.replace_last({sqrt(squared), row});
      bound.narrow_to(candidates.last());
    }
  }

  BoxTree<D> all;
  std::span<const std::uint32_t> data_places;
  /// This is 0 if the data are their own queries, or if there are no data.
  std::size_t first_query;
  std::size_t window;
  double squared_radius;
  KnnResults results;
};

template <std::size_t D>
void find(Context& context, const KnnRequest& request, const ShiftedSortOptions& options,
          const KnnCallback& on_results) {
  const PointSet& data = request.data;
  const PointSet set = request.queries ? joined(context, data, *request.queries) : data;
  const auto rows = context.scratch<std::uint32_t>(request.queries.value_or(data).count);
  const KnnResults results{rows, filled(context, rows.size() * request.k, Neighbour()),
                           static_cast<std::size_t>(request.k)};

  BoxTree<D> all(context, set);
  for (const Curve& curve : curves_of(data.dimensions, options)) {
    context.keep_going();
    all.sort_along(context, set, curve);
    const Buffer places = indices_where(context, all.rows.size(), IsData{all.rows, data.count});
    for_each(
        context, all.rows.size(),
        OfferWindow<D>{all, places.as<std::uint32_t>(), set.count - rows.size(),
                       static_cast<std::size_t>(options.window), request.squared_radius, results},
        1024);
  }
  const auto finish = [=] HEADRACE_ANYWHERE(std::size_t row) {
    rows[row] = static_cast<std::uint32_t>(row);
    CandidateHeap(results.neighbours_of(row)).finish();
  };
  for_each(context, rows.size(), finish, 4096);
  on_results(results);
}

}  // namespace

void approximate_knn_search(Context& context, const KnnRequest& request, ShiftedSortOptions options,
                            const KnnCallback& on_results) {
  check_request(request);
  check_options(options, request.data.dimensions);
  const auto search = request.data.dimensions <= 3 ? find<3> : find<Coordinates::most_dimensions>;
  search(context, request, options, on_results);
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
