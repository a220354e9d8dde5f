// A bounding volume hierarchy: points sorted along a space-filling curve, under a binary tree of
// boxes. It is compiled for 3 and for 8 dimensions, and points with fewer are padded with zeros.
#pragma once

#include <headrace/parallel.hpp>
#include <headrace/points/search.hpp>

#include "points/search/curve.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {

inline constexpr std::uint32_t no_row = UINT32_MAX;

/// A view of the context's scratch memory. The root is node 1, and node n has the children 2n and
/// 2n + 1. All leaves are equally deep, so the last ones are empty.
template <std::size_t D>
struct HEADRACE_API BoxTree {
  static constexpr std::size_t leaf_size = 16;
  static constexpr std::size_t least_leaves = 8;
  /// A cell of the curve's grid with more points than this is dense, and gets a finer grid of its
  /// own. So after sorting, equal points are either consecutive or fewer than this many apart.
  static constexpr std::size_t most_per_cell = 32;

  struct alignas(16) Node {
    BoundingBoxN<D> box;
    std::uint32_t least_row = no_row;
    std::array<std::uint32_t, 3> unused{};  ///< See `Neighbour` for why this is not padding.
  };

  /// Builds the tree over the rows in `order`. Without an order, it takes the finite rows of `set`
  /// as they come.
  BoxTree(Context& context, const PointSet& set, std::span<const std::uint32_t> order = {});

  /// Returns a tree in Hilbert order, which is ready to be searched.
  static BoxTree sorted(Context& context, const PointSet& set) {
    BoxTree tree(context, set);
    tree.sort_along(context, set, Curve::hilbert(set.dimensions));
    return tree;
  }
  void sort_along(Context& context, const PointSet& set, const Curve& curve);
  /// Keeps only the rows in `order`, which must not lie in the tree's own memory. It needs no new
  /// memory, so copies of the tree become invalid.
  void shrink_to(Context& context, const PointSet& set, std::span<const std::uint32_t> order);

  HEADRACE_ANYWHERE std::uint32_t first_leaf() const {
    return static_cast<std::uint32_t>(nodes.size() / 2);
  }

  std::span<PointN<D>> points;  ///< Points at infinity pad the last leaf.
  std::span<std::uint32_t> rows;
  std::span<Node> nodes;
};

extern template struct BoxTree<3>;
extern template struct BoxTree<Coordinates::most_dimensions>;

/// Does what the public `knn_search` does, with trees that are already sorted. Without `queries`,
/// each point of `data` is a query. The chunks come in the order of the queries' tree.
HEADRACE_API void knn_search(Context& context, const BoxTree<3>& data, const BoxTree<3>* queries,
                             int k, const KnnCallback& on_results);

/// Replaces places in the tree's order by the rows of their points.
inline void places_to_rows(Context& context, const BoxTree<3>& tree,
                           std::span<std::uint32_t> places) {
  const auto rows = tree.rows;
  for_each(context, places.size(),
           [=] HEADRACE_ANYWHERE(std::size_t i) { places[i] = rows[places[i]]; });
}

/// Returns a tree of the points for which `test(place)` is true, or nothing if there are none. It
/// keeps their order, so it needs no sorting.
template <class Test>
std::optional<BoxTree<3>> subtree_where(Context& context, const BoxTree<3>& tree,
                                        const PointSet& set, Test test) {
  Buffer chosen = indices_where(context, tree.rows.size(), test);
  if (chosen.size() == 0) return std::nullopt;
  places_to_rows(context, tree, chosen.as<std::uint32_t>());
  return BoxTree<3>(context, set, chosen.as<std::uint32_t>());
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
