#include "points/search/disc_bounds.hpp"

#include "points/plane_fit.hpp"

namespace headrace::points {
inline namespace HEADRACE_PASS {
namespace {

/// The smallest disc holds this many points, and every disc is fitted to at most this many.
constexpr std::size_t points_per_disc = 64;

/// Grows a disc with a given axis around points and other discs.
struct DiscGrower {
  HEADRACE_ANYWHERE void add(const Disc& other) {
    const Vector offset = offset_between(origin, other.centre);
    const double reach = other.half_thickness * fabs(dot(normal, other.normal)) +
                         other.radius * norm(cross_product(normal, other.normal));
    add(offset, reach, norm({other.radius, other.half_thickness, 0}));
  }

  HEADRACE_ANYWHERE void add(const Vector& offset, double along = 0, double across = 0) {
    half_thickness = headrace::max(half_thickness, fabs(dot(offset, normal)) + along);
    radius = headrace::max(radius, norm(cross_product(offset, normal)) + across);
  }

  /// Discs around discs grow loose, so `box`, which holds the same points, limits the radius.
  HEADRACE_ANYWHERE Disc within(const BoundingBox& box) const {
    const double furthest = sqrt(box.squared_max_distance({origin, origin}));
    const double rounding = 1e-12 * furthest;
    return {origin, normal, half_thickness + rounding, headrace::min(radius, furthest) + rounding};
  }

  Vector origin;
  Vector normal;
  double half_thickness = 0;
  double radius = 0;
};

/// Returns a grower on the plane that fits a sample of the points.
HEADRACE_ANYWHERE DiscGrower grower_for(std::span<const Vector> points) {
  const std::size_t step = divide_up(points.size(), std::size_t{points_per_disc});
  Scatter scatter;
  for (std::size_t i = 0; i < points.size(); i += step) {
    scatter.add(offset_between(points[0], points[i]));
  }
  const PlaneFit plane = fit_plane(scatter);
  return {added(points[0], plane.centre), plane.normal()};
}

/// Fits the discs of the level whose nodes start at `first`. The level below must be done.
void fit_level(Context& context, const BoxTree<3> tree, const std::span<Disc> discs,
               std::size_t first) {
  const std::size_t each = tree.first_leaf() / first * BoxTree<3>::leaf_size;
  const auto fit = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::size_t node = first + i;
    const BoundingBox& box = tree.nodes[node].box;
    discs[node] = Disc();
    // The moments of a larger box might overflow.
    if (i * each >= tree.rows.size() || !(box.longest_side() < 1e100)) return;
    const auto points =
        tree.points.subspan(i * each, headrace::min(each, tree.rows.size() - i * each));
    DiscGrower grower = grower_for(points);
    if (2 * node >= discs.size()) {
      for (const Vector& point : points) grower.add(offset_between(grower.origin, point));
    } else {
      grower.add(discs[2 * node]);
      if (points.size() > each / 2) grower.add(discs[2 * node + 1]);
    }
    discs[node] = grower.within(box);
  };
  for_each(context, first, fit, 256);
}

}  // namespace

DiscBounds::DiscBounds(Context& context, const BoxTree<3>& tree)
    : nodes(tree.nodes.data()),
      discs(context.scratch<Disc>(tree.nodes.size() * BoxTree<3>::leaf_size / points_per_disc)) {
  for (std::size_t first = discs.size() / 2; first > 0; first /= 2) {
    fit_level(context, tree, discs, first);
  }
}

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
