// The exact search: it builds the trees, and searches for one chunk of queries at a time.
#include "points/search/request_checks.hpp"
#include "points/search/walk.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {
namespace {

/// A chunk is large enough to fill the GPU, or small enough for the CPU's caches.
constexpr std::size_t neighbours_per_chunk = HEADRACE_ON_CUDA != 0 ? 1U << 25U : 1U << 19U;
constexpr double unlimited = std::numeric_limits<double>::max();

/// Without `others`, the queries are the data. `bounds` may be empty.
template <std::size_t D>
void search_tree(Context& context, const BoxTree<D>& data, const BoxTree<D>* others, std::size_t k,
                 double squared_radius, const DiscBounds& bounds, const KnnCallback& on_results) {
  const BoxTree<D>& queries = others != nullptr ? *others : data;
  const std::size_t chunk =
      min(neighbours_per_chunk / k / warp_size * warp_size, queries.rows.size());
  Buffer working = context.buffer<Neighbour>(chunk * k);
  const auto neighbours = working.as<Neighbour>();
  for (std::size_t first = 0; first < queries.rows.size(); first += chunk) {
    context.keep_going();
    const std::size_t count = min(chunk, queries.rows.size() - first);
    const KnnResults results{queries.rows.subspan(first, count), neighbours.first(count * k), k};
    search_chunk(context, SearchChunk<D>{data, queries.points.data(), first, others == nullptr,
                                         squared_radius, results, bounds});
    on_results(results);
  }
}

template <std::size_t D>
void find_in_tree(Context& context, const KnnRequest& request, const KnnCallback& on_results) {
  const auto data = BoxTree<D>::sorted(context, request.data);
  const auto queries = request.queries ? BoxTree<D>::sorted(context, *request.queries) : data;
  DiscBounds bounds;
  if constexpr (D == 3) {
    const bool may_lie_far = request.queries && request.squared_radius == unlimited;
    if (may_lie_far && request.k <= CandidateList::capacity) bounds = DiscBounds(context, data);
  }
  search_tree<D>(context, data, request.queries ? &queries : nullptr, request.k,
                 request.squared_radius, bounds, on_results);
}

}  // namespace

void knn_search(Context& context, const KnnRequest& request, const KnnCallback& on_results) {
  check_request(request);
  if (request.data.dimensions <= 3) return find_in_tree<3>(context, request, on_results);
  find_in_tree<Coordinates::most_dimensions>(context, request, on_results);
}

void knn_search(Context& context, const BoxTree<3>& data, const BoxTree<3>* queries, int k,
                const KnnCallback& on_results) {
  search_tree<3>(context, data, queries, k, unlimited, {}, on_results);
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
