#include "points/search/walk.hpp"

namespace headrace::points::inline HEADRACE_PASS {
namespace {

/// Neighbours in one lot of answers: enough to fill the GPU, or few enough for the CPU's caches.
constexpr std::size_t lot_size = HEADRACE_ON_CUDA != 0 ? 1U << 25U : 1U << 19U;

template <std::size_t D>
void find_in_tree(Context& context, const Question& question, const TakeAnswers& take) {
  const auto data = BoxTree<D>::sorted(context, question.data);
  const auto queries = question.queries ? BoxTree<D>::sorted(context, *question.queries) : data;
  const std::size_t k = question.k;
  const std::size_t lot = min(lot_size / k / warp_size * warp_size, queries.rows.size());
  const auto neighbours = context.scratch<Neighbour>(lot * k);
  for (std::size_t first = 0; first < queries.rows.size(); first += lot) {
    context.keep_going();
    const Answers answers{queries.rows.subspan(first, min(lot, queries.rows.size() - first)),
                          neighbours, k};
    run(context, Search<D>{data, queries.points.data(), first, !question.queries,
                           question.most_squared, answers});
    take(answers);
  }
}

}  // namespace

void find_exactly(Context& context, const Question& question, const TakeAnswers& take) {
  if (question.data.dimensions <= 3) return find_in_tree<3>(context, question, take);
  find_in_tree<Coordinates::most_dimensions>(context, question, take);
}

}  // namespace headrace::points::inline HEADRACE_PASS
