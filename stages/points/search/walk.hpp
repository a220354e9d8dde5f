// The tree traversal of the exact search, for both devices. Queries that are neighbours on the
// curve walk the tree as one packet, so each box and point is loaded once for all of them. A packet
// is a warp on the GPU, and the lanes of a vector on the CPU.
#pragma once

#include <headrace/bits.hpp>

#include "points/search/box_tree.hpp"
#include "points/search/candidates.hpp"
#include "points/search/disc_bounds.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {

/// A packet has at most this many queries.
inline constexpr std::size_t warp_size = 32;

/// The search for one chunk of the queries.
template <std::size_t D>
struct SearchChunk {
  /// Returns the node where the packet that begins with query `i` starts: its own leaf if the
  /// queries are the data, and otherwise the root.
  HEADRACE_ANYWHERE std::uint32_t start_of(std::size_t i) const {
    return queries_are_data
               ? data.first_leaf() + static_cast<std::uint32_t>((first + i) / data.leaf_size)
               : 1;
  }

  /// Returns a squared distance within which query `i` has k neighbours, judged by the points
  /// beside it on the curve. This costs far less than inserting the candidates that it excludes.
  HEADRACE_ANYWHERE double first_bound(std::size_t i) const {
    constexpr int size = CandidateList::capacity;
    constexpr std::size_t reach = 12;
    const std::size_t place = first + i;
    if (!queries_are_data || !fits_list() || place < reach || place + reach >= data.points.size()) {
      return HUGE_VAL;
    }
    std::array<float, size + 1> least{};
    for (int n = 0; n <= size; ++n) least[n] = n + results.k <= size ? 0 : HUGE_VALF;
    for (std::size_t other = place - reach; other <= place + reach; ++other) {
      if (other == place) continue;
      const auto squared = static_cast<float>(squared_distance(queries[place], queries[other]));
      for (int n = size; n > 0; --n) {
        least[n] = headrace::min(least[n], headrace::max(least[n - 1], squared));
      }
    }
    return least[size] * (1 + 0x1p-22) + 0x1p-126;
  }

  HEADRACE_ANYWHERE bool fits_list() const { return results.k <= CandidateList::capacity; }

  BoxTree<D> data;
  const PointN<D>* queries;
  std::size_t first;  ///< This is the index of the chunk's first query.
  bool queries_are_data;
  double squared_radius;
  KnnResults results;
  DiscBounds bounds;  ///< These are empty unless the queries may lie far from the data.
};

/// Queues the search on the stage's device.
template <std::size_t D>
void search_chunk(Context& context, const SearchChunk<D>& search);

/// One query of a packet. A lane that only pads the last packet accepts no candidates.
template <std::size_t D, class Candidates>
struct QueryState {
  /// `heap` has room for k neighbours, `stride` apart; without one, the answer's memory is used.
  HEADRACE_ANYWHERE QueryState(const SearchChunk<D>& search, std::size_t i,
                               Neighbour* heap = nullptr, int stride = 1)
      : is_query(i < search.results.rows.size()),
        query(search.queries[search.first + (is_query ? i : 0)]),
        own_row(is_query && search.queries_are_data ? search.results.rows[i] : no_row),
        bound{is_query ? headrace::min(search.squared_radius, search.first_bound(i)) : -1},
        candidates(search.results.neighbours_of(is_query ? i : 0), heap, stride) {
    if (is_query) candidates.clear();
  }

  HEADRACE_ANYWHERE void offer(double squared, std::uint32_t row) {
    if (row == own_row || !bound.admits(squared, row)) return;
    candidates.replace_last({sqrt(squared), row});
    bound.narrow_to(candidates.last());
  }

  /// Estimates the squared distance of the neighbours. Until there are k of them, the gap to the
  /// nearer of the boxes at hand must do.
  HEADRACE_ANYWHERE double squared_range(double squared_gap) const {
    return bound.last.exists() ? bound.outer : squared_gap;
  }

  HEADRACE_ANYWHERE void finish() {
    if (is_query) candidates.finish();
  }

  bool is_query;
  PointN<D> query;
  std::uint32_t own_row;
  SearchBound bound;
  Candidates candidates;
};

/// Visits `node`, and then the other child of each of its ancestors, from the bottom up. Bit i of
/// `pending` says whether that is still to be done i levels up, so there is no stack.
///
/// The packet votes on a node with one bit for each query. The vote also uses the node's lowest
/// row, so a point that is repeated a million times costs no more than any other.
template <std::size_t D, class Packet>
HEADRACE_ANYWHERE void walk(const BoxTree<D>& tree, std::uint32_t node, Packet& packet) {
  std::uint32_t pending = 0;
  for (std::uint32_t above = node; above > 1; above /= 2) pending = 2 * pending + 1;
  while (true) {
    if (node >= tree.first_leaf()) {
      const std::size_t first = (node - tree.first_leaf()) * tree.leaf_size;
      packet.visit_leaf(&tree.points[first], &tree.rows[first]);
    } else {
      const auto [left, right, nearer_right] = packet.votes_for_children(&tree.nodes[2 * node]);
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
    } while (packet.votes_for(tree.nodes[node]) == 0);
  }
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
