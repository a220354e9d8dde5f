// Exact search. On the GPU the 32 queries of a warp, which are neighbours on the curve, walk the
// tree as one: they never diverge, and each box or point is loaded once for all of them.
#include "points/search/box_tree.hpp"
#include "points/search/candidates.hpp"

namespace headrace::points {
namespace {

constexpr std::size_t packet_size = HEADRACE_ON_CUDA != 0 ? 32 : 1;
/// Neighbours in one lot of answers: enough to fill the GPU, or few enough for the CPU's caches.
constexpr std::size_t lot_size = HEADRACE_ON_CUDA != 0 ? 1U << 25U : 1U << 19U;

/// For how many of the packet's queries it holds.
HEADRACE_ANYWHERE int votes(bool holds) {
#ifdef __CUDA_ARCH__
  return __popc(__ballot_sync(~0U, holds));
#else
  return holds ? 1 : 0;
#endif
}

HEADRACE_ANYWHERE int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

template <std::size_t D, class Candidates>
struct Walk {
  /// Takes in `node`, and then the other child of each of its ancestors, from the bottom up. Bit i
  /// of `pending` says whether that is still to be done i levels up, so there is no stack.
  HEADRACE_ANYWHERE void from(std::uint32_t node) {
    std::uint32_t pending = 0;
    for (std::uint32_t above = node; above > 1; above /= 2) pending = 2 * pending + 1;
    while (true) {
      if (node >= tree.first_leaf()) {
        take_leaf(node - tree.first_leaf());
      } else if (descend(node, pending)) {
        continue;
      }
      do {
        if (pending == 0) return;
        const int up = lowest_bit(pending);
        node = node >> up ^ 1U;
        pending = pending >> up ^ 1U;
      } while (votes(wants(node, gap_to(node))) == 0);
    }
  }

  /// To the child that is nearer to most queries, if either is wanted.
  HEADRACE_ANYWHERE bool descend(std::uint32_t& node, std::uint32_t& pending) const {
    const double left = gap_to(2 * node);
    const double right = gap_to(2 * node + 1);
    const bool wants_left = wants(2 * node, left);
    const bool wants_right = wants(2 * node + 1, right);
    const bool prefers_right = wants_right && (!wants_left || right < left);
    const int for_right = votes(prefers_right);
    const int for_left = votes(wants_left && !prefers_right);
    if (for_left + for_right == 0) return false;
    const bool goes_right = for_right > for_left;
    node = 2 * node + (goes_right ? 1 : 0);
    pending = 2 * pending + (votes(goes_right ? wants_left : wants_right) > 0 ? 1 : 0);
    return true;
  }

  HEADRACE_ANYWHERE double gap_to(std::uint32_t node) const {
    return tree.nodes[node].box.squared_gap(query);
  }

  /// The least row keeps a point that is repeated a million times as cheap as any other.
  HEADRACE_ANYWHERE bool wants(std::uint32_t node, double gap) const {
    return horizon.admits(gap, tree.nodes[node].least_row);
  }

  HEADRACE_ANYWHERE void take_leaf(std::size_t leaf) {
    constexpr std::size_t size = BoxTree<D>::leaf_size;
    const std::size_t first = leaf * size;
    const Point<D>* points = &tree.points[first];
    std::uint32_t near = 0;
    for (std::size_t i = 0; i < size; ++i) {
      near |= (squared_distance(query, points[i]) <= horizon.outer ? 1U : 0U) << i;
    }
    for (; near != 0; near &= near - 1) {
      const int i = lowest_bit(near);
      const double squared = squared_distance(query, points[i]);
      const std::uint32_t row = tree.rows[first + i];
      if (row == own_row || !horizon.admits(squared, row)) continue;
      candidates.replace_last({sqrt(squared), row});
      horizon.narrow_to(candidates.last());
    }
  }

  const BoxTree<D>& tree;
  Point<D> query;
  std::uint32_t own_row;
  Horizon horizon;
  Candidates candidates;
};

/// A square within which a point has k others, from those beside it on the curve. It costs far less
/// than the candidates that it keeps out of the list.
template <std::size_t D>
HEADRACE_ANYWHERE double first_bound(std::span<const Point<D>> points, std::size_t place, int k) {
  constexpr int size = FewCandidates::capacity;
  constexpr std::size_t reach = 12;
  if (place < reach || place + reach >= points.size()) return HUGE_VAL;
  std::array<float, size + 1> least{};
  for (int i = 0; i <= size; ++i) least[i] = i + k <= size ? 0 : HUGE_VALF;
  for (std::size_t other = place - reach; other <= place + reach; ++other) {
    if (other == place) continue;
    const auto squared = static_cast<float>(squared_distance(points[place], points[other]));
    for (int i = size; i > 0; --i) {
      least[i] = headrace::min(least[i], headrace::max(least[i - 1], squared));
    }
  }
  return least[size] * (1 + 0x1p-22) + 0x1p-126;
}

template <std::size_t D, class Candidates>
struct Search {
  static constexpr bool has_heap = std::is_same_v<Candidates, ManyCandidates>;

  /// `heap` has room for k neighbours, `packet_size` apart.
  HEADRACE_ANYWHERE void answer(std::size_t i, Neighbour* heap) const {
    // The threads that fill up the last packet want nothing, but must vote.
    const bool is_query = i < answers.rows.size();
    const std::size_t own = is_query ? i : 0;
    Walk<D, Candidates> walk{data,
                             queries[first + own],
                             is_own ? answers.rows[own] : no_row,
                             {is_query ? most_squared : -1},
                             no_candidates(answers.of(own), heap)};
    if (is_own && !has_heap) {
      walk.horizon.outer =
          headrace::min(walk.horizon.outer,
                        first_bound<D>(data.points, first + own, static_cast<int>(answers.k)));
    }
    const std::size_t leaf = (first + i - i % packet_size) / BoxTree<D>::leaf_size;
    walk.from(is_own ? data.first_leaf() + static_cast<std::uint32_t>(leaf) : 1);
    if (is_query) walk.candidates.finish();
  }

  HEADRACE_ANYWHERE static Candidates no_candidates(std::span<Neighbour> answer, Neighbour* heap) {
    if constexpr (has_heap) {
      ManyCandidates candidates(answer, heap, packet_size);
      candidates.clear();
      return candidates;
    } else {
      return FewCandidates(answer);
    }
  }

  BoxTree<D> data;
  const Point<D>* queries;
  std::size_t first;
  bool is_own;
  double most_squared;
  Answers answers;
};

#if HEADRACE_ON_CUDA

/// A block is one packet, so that none waits for a slower one.
template <class S>
__global__ void search_kernel(const __grid_constant__ S search) {
  extern __shared__ Neighbour heaps[];
  search.answer(std::size_t{blockIdx.x} * packet_size + threadIdx.x, &heaps[threadIdx.x]);
}

template <class S>
void run(Context& context, const S& search) {
  const auto packets = static_cast<unsigned>(divide_up(search.answers.rows.size(), packet_size));
  const std::size_t heaps = S::has_heap ? search.answers.k * packet_size * sizeof(Neighbour) : 0;
  launch(context, search_kernel<S>, packets, {packet_size, heaps}, search);
}

#else

template <class S>
void run(Context& context, const S& search) {
  const auto answer = [&](std::size_t i) { search.answer(i, search.answers.of(i).data()); };
  for_each(context, search.answers.rows.size(), answer, 256);
}

#endif

template <std::size_t D, class Candidates>
void find(Context& context, const Question& question, const TakeAnswers& take) {
  const auto data = BoxTree<D>::sorted(context, question.data);
  const auto queries = question.queries ? BoxTree<D>::sorted(context, *question.queries) : data;
  const std::size_t k = question.k;
  const std::size_t lot = min(lot_size / k / packet_size * packet_size, queries.rows.size());
  const auto neighbours = context.scratch<Neighbour>(lot * k);
  for (std::size_t first = 0; first < queries.rows.size(); first += lot) {
    context.check_cancelled();
    const std::size_t count = min(lot, queries.rows.size() - first);
    const Answers answers{queries.rows.subspan(first, count), neighbours, k};
    run(context, Search<D, Candidates>{data, queries.points.data(), first, !question.queries,
                                       question.most_squared, answers});
    take(answers);
  }
}

}  // namespace

void find_exactly(Context& context, const Question& question, const TakeAnswers& take) {
  constexpr std::size_t wide = Coordinates::most_dimensions;
  const bool is_few = question.k <= FewCandidates::capacity;
  const auto way = question.data.dimensions <= 3
                       ? (is_few ? find<3, FewCandidates> : find<3, ManyCandidates>)
                       : (is_few ? find<wide, FewCandidates> : find<wide, ManyCandidates>);
  way(context, question, take);
}

}  // namespace headrace::points
