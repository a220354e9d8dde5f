// Oriented bounds for the nodes of a `BoxTree`, which speed up queries that lie far from a surface.
//
// The box around a tilted patch juts out by about the patch's width. A far query sees many patches
// at nearly one distance, and their boxes rule out few of them. A disc along the patch juts out
// only by the patch's noise and curvature.
#pragma once

#include <headrace/vector_math.hpp>

#include "points/search/box_tree.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {

/// A flat cylinder around some points. By default it holds all of space.
struct Disc {
  /// Returns at most the squared distance of any point inside, whatever the rounding. It may be
  /// NaN.
  HEADRACE_ANYWHERE double squared_min_distance(const Vector& point) const {
    const Vector offset = offset_between(centre, point);
    const double squared = dot(offset, offset);
    const double height = dot(offset, normal);
    const double above = headrace::max(fabs(height) - half_thickness, 0.0);
    const double beside =
        headrace::max(sqrt(headrace::max(squared - height * height, 0.0)) - radius, 0.0);
    return above * above + beside * beside - (1e-12 * squared + 1e-290);
  }

  Vector centre{};
  Vector normal{0, 0, 1};
  double half_thickness = HUGE_VAL;
  double radius = HUGE_VAL;
};

/// A view of the context's scratch memory. The lowest levels of the tree get no discs, since a few
/// noisy points give a poor normal.
struct DiscBounds {
  DiscBounds() = default;
  HEADRACE_API DiscBounds(Context& context, const BoxTree<3>& tree);

  /// Returns the node's disc, if it is worth testing for a query whose neighbours are about this
  /// far away, and otherwise null.
  HEADRACE_ANYWHERE const Disc* for_node(const BoxTree<3>::Node& node, double squared_range) const {
    const auto index = static_cast<std::size_t>(&node - nodes);
    if (index >= discs.size()) return nullptr;
    const Disc& disc = discs[index];
    return 16 * squared_range > disc.radius * disc.radius ? &disc : nullptr;
  }

  const BoxTree<3>::Node* nodes = nullptr;
  std::span<Disc> discs;
};

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
