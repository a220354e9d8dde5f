// Exact search for near points: a cloud in Morton order, under a hierarchy of boxes.
#pragma once

#include <headrace/headrace.hpp>

#include "points/box.hpp"
#include "points/tree.hpp"

namespace headrace::points {

HEADRACE_ANYWHERE inline double squared_distance(const Vector& a, const Vector& b) {
  const Vector gap = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
}

inline constexpr int most_neighbours = 128;

/// The least squared distances so far, rising. Equal ones add nothing once it is full, so a point
/// that is repeated a million times costs no more than any other.
template <int capacity>
struct Nearest {
  HEADRACE_ANYWHERE Nearest(int its_wanted, double limit) : wanted(its_wanted), bound(limit) {}

  HEADRACE_ANYWHERE void offer(double squared, std::size_t place) {
    if (!(squared < bound)) return;
    int at = count < wanted ? count++ : wanted - 1;
    for (; at > 0 && distances[at - 1] > squared; --at) {
      distances[at] = distances[at - 1];
      places[at] = places[at - 1];
    }
    distances[at] = squared;
    places[at] = static_cast<std::uint32_t>(place);
    if (count == wanted) bound = distances[wanted - 1];
  }

  int wanted;
  double bound;  ///< Only what is nearer than this can still count.
  int count = 0;
  double distances[capacity];
  std::uint32_t places[capacity];
};

class SearchTree {
 public:
  /// Its memory is the context's scratch. The cloud must have a point.
  SearchTree(Context& context, const PointCloud& cloud) {
    // Codes only order the points, so strays may share the grid's outermost cells.
    constexpr double half = 1U << (Octree::most_depth - 1);
    cell_ = cloud.summary.spacing / 2;
    for (int axis = 0; axis < 3; ++axis) origin_[axis] = cloud.summary.middle[axis] - half * cell_;
    sort_points(context, cloud);
    make_boxes(context);
  }

  /// The point at a place in Morton order, and its row in the cloud.
  HEADRACE_ANYWHERE const Vector& point(std::size_t place) const { return points_[place]; }
  HEADRACE_ANYWHERE std::uint32_t row(std::size_t place) const { return rows_[place]; }

  HEADRACE_ANYWHERE std::size_t place_near(const Vector& query) const {
    return headrace::min(first_from(codes_, code_of(query)), codes_.size() - 1);
  }

  /// Offers `found` every point that could be within its `bound`. It starts at the leaf of `place`
  /// and works outwards, so it is quickest from a place near the query.
  template <class Found>
  HEADRACE_ANYWHERE void search(const Vector& query, std::size_t place, Found& found) const {
    auto own = static_cast<std::uint32_t>(place / leaf_size);
    offer_leaf(query, own, found);
    for (int level = 0; level + 1 < levels_; ++level, own /= fan) {
      for (std::uint32_t step = 1; step < fan; ++step) descend(query, level, own ^ step, found);
    }
  }

  HEADRACE_ANYWHERE std::uint64_t code_of(const Vector& point) const {
    constexpr double most = (1U << Octree::most_depth) - 1;
    Cell cell{};
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] = static_cast<std::uint32_t>(
          headrace::clamp((point[axis] - origin_[axis]) / cell_, 0.0, most));
    }
    return morton_code(cell);
  }

  // These two are public only because nvcc takes no device lambda in a private function.
  void sort_points(Context& context, const PointCloud& cloud) {
    const auto positions = cloud.positions();
    const auto codes = context.scratch<std::uint64_t>(cloud.count);
    const auto rows = context.scratch<std::uint32_t>(cloud.count);
    const auto points = context.scratch<Vector>(cloud.count);
    const SearchTree tree = *this;
    for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t i) {
      codes[i] = tree.code_of(positions[i]);
      rows[i] = static_cast<std::uint32_t>(i);
    });
    sort(context, codes, rows, 3 * Octree::most_depth);
    for_each(context, cloud.count,
             [=] HEADRACE_ANYWHERE(std::size_t i) { points[i] = positions[rows[i]]; });
    codes_ = codes;
    rows_ = rows;
    points_ = points;
  }

  void make_boxes(Context& context) {
    const std::span<const Vector> points = points_;
    std::span<const Box> below;
    for (std::size_t count = divide_up(points.size(), leaf_size); below.size() != 1;
         count = divide_up<std::size_t>(count, fan)) {
      const std::span<Box> boxes = context.scratch<Box>(count);
      const auto enclose = [=] HEADRACE_ANYWHERE(std::size_t i) {
        Box box;
        const std::size_t parts = below.empty() ? leaf_size : fan;
        const std::size_t end =
            headrace::min((i + 1) * parts, below.empty() ? points.size() : below.size());
        for (std::size_t k = i * parts; k < end; ++k) {
          box.include(below.empty() ? Box{points[k], points[k]} : below[k]);
        }
        boxes[i] = box;
      };
      for_each(context, count, enclose, 4096);
      below = boxes_[levels_++] = boxes;
    }
  }

 private:
  static constexpr std::size_t leaf_size = 16;
  static constexpr std::uint32_t fan = 4;
  static constexpr int most_levels = 15;  // Enough for 2^32 points.

  template <class Found>
  HEADRACE_ANYWHERE void offer_leaf(const Vector& query, std::size_t leaf, Found& found) const {
    const std::size_t end = headrace::min((leaf + 1) * leaf_size, points_.size());
    for (std::size_t i = leaf * leaf_size; i < end; ++i) {
      found.offer(squared_distance(query, points_[i]), i);
    }
  }

  /// Depth first through one node. Its numbers say where to go next, so there is no stack.
  template <class Found>
  HEADRACE_ANYWHERE void descend(const Vector& query, int top, std::uint32_t node,
                                 Found& found) const {
    for (int level = top;; ++node) {
      for (;
           node < boxes_[level].size() && boxes_[level][node].squared_distance(query) < found.bound;
           --level, node *= fan) {
        if (level == 0) {
          offer_leaf(query, node, found);
          break;
        }
      }
      for (; level < top && node % fan == fan - 1; ++level) node /= fan;
      if (level == top) return;
    }
  }

  Vector origin_{};
  double cell_ = 1;
  std::span<const std::uint64_t> codes_;
  std::span<const Vector> points_;
  std::span<const std::uint32_t> rows_;
  std::array<std::span<const Box>, most_levels> boxes_{};  ///< From the leaves up.
  int levels_ = 0;
};

}  // namespace headrace::points
