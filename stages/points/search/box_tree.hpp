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

  struct alignas(16) Node {
    BoundingBoxN<D> box;
    std::uint32_t least_row = no_row;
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

  HEADRACE_ANYWHERE std::uint32_t first_leaf() const {
    return static_cast<std::uint32_t>(nodes.size() / 2);
  }

  std::span<PointN<D>> points;  ///< Points at infinity pad the last leaf.
  std::span<std::uint32_t> rows;
  std::span<Node> nodes;
};

extern template struct BoxTree<3>;
extern template struct BoxTree<Coordinates::most_dimensions>;

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
