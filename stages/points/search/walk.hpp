// Exact search: what both devices share. Queries that are neighbours on the curve walk the tree as
// one packet, so each box and point is loaded once for all of them: a warp, or a vector's lanes.
#pragma once

#include "points/search/box_tree.hpp"
#include "points/search/candidates.hpp"

namespace headrace::points::inline HEADRACE_PASS {

/// The most queries in a packet.
inline constexpr std::size_t warp_size = 32;

/// One lot of queries.
template <std::size_t D>
struct Search {
  /// Where the packet that starts with query `i` sets out: from its own leaf, or from the root.
  HEADRACE_ANYWHERE std::uint32_t start_of(std::size_t i) const {
    return is_own ? data.first_leaf() + static_cast<std::uint32_t>((first + i) / data.leaf_size)
                  : 1;
  }

  /// A square within which query `i` has k others, from the points beside it on the curve. It costs
  /// far less than the candidates that it keeps out of the list.
  HEADRACE_ANYWHERE double first_bound(std::size_t i) const {
    constexpr int size = FewCandidates::capacity;
    constexpr std::size_t reach = 12;
    const std::size_t place = first + i;
    if (!is_own || !is_few() || place < reach || place + reach >= data.points.size()) {
      return HUGE_VAL;
    }
    std::array<float, size + 1> least{};
    for (int n = 0; n <= size; ++n) least[n] = n + answers.k <= size ? 0 : HUGE_VALF;
    for (std::size_t other = place - reach; other <= place + reach; ++other) {
      if (other == place) continue;
      const auto squared = static_cast<float>(squared_distance(queries[place], queries[other]));
      for (int n = size; n > 0; --n) {
        least[n] = headrace::min(least[n], headrace::max(least[n - 1], squared));
      }
    }
    return least[size] * (1 + 0x1p-22) + 0x1p-126;
  }

  HEADRACE_ANYWHERE bool is_few() const { return answers.k <= FewCandidates::capacity; }

  BoxTree<D> data;
  const Point<D>* queries;
  std::size_t first;  ///< Of the lot, among the queries.
  bool is_own;        ///< They are the data's own points.
  double most_squared;
  Answers answers;
};

/// Queues it on the stage's device.
template <std::size_t D>
void run(Context& context, const Search<D>& search);

/// One query of a packet. Those that only fill the last packet up want nothing.
template <std::size_t D, class Candidates>
struct Asker {
  /// `heap` has room for k neighbours, `stride` apart; without one, the answer's memory is used.
  HEADRACE_ANYWHERE Asker(const Search<D>& search, std::size_t i, Neighbour* heap = nullptr,
                          int stride = 1)
      : is_query(i < search.answers.rows.size()),
        query(search.queries[search.first + (is_query ? i : 0)]),
        own_row(is_query && search.is_own ? search.answers.rows[i] : no_row),
        horizon{is_query ? headrace::min(search.most_squared, search.first_bound(i)) : -1},
        candidates(search.answers.of(is_query ? i : 0), heap, stride) {
    if (is_query) candidates.clear();
  }

  HEADRACE_ANYWHERE void offer(double squared, std::uint32_t row) {
    if (row == own_row || !horizon.admits(squared, row)) return;
    candidates.replace_last({sqrt(squared), row});
    horizon.narrow_to(candidates.last());
  }

  HEADRACE_ANYWHERE void finish() {
    if (is_query) candidates.finish();
  }

  bool is_query;
  Point<D> query;
  std::uint32_t own_row;
  Horizon horizon;
  Candidates candidates;
};

HEADRACE_ANYWHERE inline int lowest_bit(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

/// Takes in `node`, and then the other child of each of its ancestors, from the bottom up. Bit i of
/// `pending` says whether that is still to be done i levels up, so there is no stack.
///
/// The packet answers with a bit for each query. It asks by a node's least row too, which keeps a
/// point that is repeated a million times as cheap as any other.
template <std::size_t D, class Packet>
HEADRACE_ANYWHERE void walk(const BoxTree<D>& tree, std::uint32_t node, Packet& packet) {
  std::uint32_t pending = 0;
  for (std::uint32_t above = node; above > 1; above /= 2) pending = 2 * pending + 1;
  while (true) {
    if (node >= tree.first_leaf()) {
      const std::size_t first = (node - tree.first_leaf()) * tree.leaf_size;
      packet.take_leaf(&tree.points[first], &tree.rows[first]);
    } else {
      const auto [left, right, nearer_right] = packet.wanting_either(&tree.nodes[2 * node]);
      if ((left | right) != 0) {
        const std::uint32_t for_right = right & (~left | nearer_right);
        const bool goes_right = packet.count(for_right) > packet.count(left & ~for_right);
        node = 2 * node + (goes_right ? 1 : 0);
        pending = 2 * pending + ((goes_right ? left : right) != 0 ? 1 : 0);
        continue;
      }
    }
    do {
      if (pending == 0) return;
      const int up = lowest_bit(pending);
      node = node >> up ^ 1U;
      pending = pending >> up ^ 1U;
    } while (packet.wanting(tree.nodes[node]) == 0);
  }
}

}  // namespace headrace::points::inline HEADRACE_PASS
