#include "points/search/box_tree.hpp"

#include <bit>
#include <headrace/points/octree.hpp>

namespace headrace::points {
inline namespace HEADRACE_PASS {
namespace {

constexpr std::size_t most_per_cell = BoxTree<3>::most_per_cell;
constexpr int most_rounds = 64;
constexpr int most_code_bits = 48;

struct IsPoint {
  HEADRACE_ANYWHERE bool operator()(std::size_t row) const {
    bool is_finite = true;
    for (int axis = 0; axis < set.dimensions; ++axis) {
      is_finite = is_finite && fabs(set.values[row * set.dimensions + axis]) < HUGE_VAL;
    }
    return is_finite;
  }
  PointSet set;
};

/// Copies the points of the tree's rows into it, and computes every node's box.
template <std::size_t D>
void enclose_rows(Context& context, const BoxTree<D> tree, const PointSet set) {
  for_each(context, tree.points.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    if (i >= tree.rows.size()) {
      tree.points[i] = uniform_point<D>(HUGE_VAL);
      return;
    }
    const double* own = set.values + std::size_t{tree.rows[i]} * set.dimensions;
    for (int axis = 0; axis < static_cast<int>(D); ++axis) {
      tree.points[i][axis] = axis < set.dimensions ? own[axis] : 0;
    }
  });
  const auto enclose_leaf = [=] HEADRACE_ANYWHERE(std::size_t i) {
    typename BoxTree<D>::Node node;
    const std::size_t end = headrace::min((i + 1) * BoxTree<D>::leaf_size, tree.rows.size());
    for (std::size_t k = i * BoxTree<D>::leaf_size; k < end; ++k) {
      node.box.grow({tree.points[k], tree.points[k]});
      node.least_row = headrace::min(node.least_row, tree.rows[k]);
    }
    tree.nodes[tree.first_leaf() + i] = node;
  };
  for_each(context, tree.first_leaf(), enclose_leaf, 4096);
  // Each pass does two levels, since a kernel launch takes longer than a level does.
  for (std::size_t first = tree.first_leaf() / 2; first > 0; first /= 4) {
    const auto enclose = [=] HEADRACE_ANYWHERE(std::size_t i) {
      const auto join = [&](std::size_t parent) {
        const auto& right = tree.nodes[2 * parent + 1];
        auto node = tree.nodes[2 * parent];
        node.box.grow(right.box);
        node.least_row = headrace::min(node.least_row, right.least_row);
        tree.nodes[parent] = node;
      };
      join(first + 2 * i);
      if (first == 1) return;
      join(first + 2 * i + 1);
      join(first / 2 + i);
    };
    for_each(context, divide_up<std::size_t>(first, 2), enclose, 4096);
  }
}

template <std::size_t D>
HEADRACE_ANYWHERE BoundingBoxN<D> box_between(const BoxTree<D>& tree, std::size_t first,
                                              std::size_t end) {
  constexpr std::size_t leaf = BoxTree<D>::leaf_size;
  BoundingBoxN<D> box;
  for (; first < end && first % leaf != 0; ++first) {
    box.grow({tree.points[first], tree.points[first]});
  }
  for (; first < end && end % leaf != 0; --end) {
    box.grow({tree.points[end - 1], tree.points[end - 1]});
  }
  first = tree.first_leaf() + first / leaf;
  end = tree.first_leaf() + end / leaf;
  for (; first < end; first = (first + 1) / 2, end /= 2) {
    if (first % 2 == 1) box.grow(tree.nodes[first].box);
    if (end % 2 == 1) box.grow(tree.nodes[end - 1].box);
  }
  return box;
}

/// Cuts sorted keys into groups. Each dense cell is a group, and so is each range between them.
struct StartsGroup {
  HEADRACE_ANYWHERE bool operator()(std::size_t i) const {
    if (i == 0) return true;
    return keys[i] != keys[i - 1] &&
           ((i + most_per_cell < keys.size() && keys[i] == keys[i + most_per_cell]) ||
            (i > most_per_cell && keys[i - 1] == keys[i - 1 - most_per_cell]));
  }
  std::span<const std::uint64_t> keys;
};

/// Returns the key of the point in place `i`, which stays in its place if `frame` has no extent.
template <std::size_t D>
HEADRACE_ANYWHERE std::uint64_t key_within(const BoxTree<D>& tree, std::size_t i,
                                           const Curve& curve, const BoundingBoxN<D>& frame,
                                           int bits) {
  return frame.longest_side() > 0 ? curve.code_of(tree.points[i], frame, bits) : i;
}

/// Writes keys that sort all points within the root's box, and returns their bits.
template <std::size_t D>
int first_keys(Context& context, const BoxTree<D> tree, const Curve curve,
               std::span<std::uint64_t> keys) {
  const auto give_key = [=] HEADRACE_ANYWHERE(std::size_t i) {
    keys[i] = key_within(tree, i, curve, tree.nodes[1].box, most_code_bits);
  };
  for_each(context, keys.size(), give_key, 8192);
  return most_code_bits;
}

/// Most clouds have no dense cell, and this test is much quicker than finding the groups.
bool has_dense_cell(Context& context, std::span<const std::uint64_t> keys) {
  if (keys.size() <= most_per_cell) return false;
  std::uint32_t* found = filled<std::uint32_t>(context, 1, 0).data();
  for_each(context, keys.size() - most_per_cell, [=] HEADRACE_ANYWHERE(std::size_t i) {
    if (keys[i] == keys[i + most_per_cell] && (i == 0 || keys[i - 1] != keys[i])) {
      atomic_or(*found, 1);
    }
  });
  return context.read(found) != 0;
}

/// Writes new keys that sort each dense cell within its own box, and leave all other points in
/// place. Returns the keys' bits, or 0 if no dense cell has points that differ.
template <std::size_t D>
int refine_keys(Context& context, const BoxTree<D> tree, const Curve curve,
                std::span<std::uint64_t> keys) {
  if (!has_dense_cell(context, keys)) return 0;
  const Buffer groups = indices_where(context, keys.size(), StartsGroup{keys});
  const auto starts = groups.as<std::uint32_t>();
  Buffer working = context.buffer<BoundingBoxN<D>>(starts.size());
  const auto frames = working.as<BoundingBoxN<D>>();
  std::uint32_t* has_extent = filled<std::uint32_t>(context, 1, 0).data();
  for_each(context, starts.size(), [=] HEADRACE_ANYWHERE(std::size_t group) {
    const std::size_t first = starts[group];
    const std::size_t end = group + 1 < starts.size() ? starts[group + 1] : keys.size();
    frames[group] =
        keys[first] == keys[end - 1] ? box_between(tree, first, end) : BoundingBoxN<D>();
    if (frames[group].longest_side() > 0) atomic_or(*has_extent, 1);
  });
  if (context.read(has_extent) == 0) return 0;

  const auto group_bits = static_cast<int>(std::bit_width(starts.size() - 1));
  const int code_bits = min(most_code_bits, 64 - group_bits);
  const auto give_key = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::size_t group = lower_bound_index(starts, static_cast<std::uint32_t>(i + 1)) - 1;
    keys[i] = group << code_bits | key_within(tree, i, curve, frames[group], code_bits);
  };
  for_each(context, keys.size(), give_key, 8192);
  return group_bits + code_bits;
}

void copy_rows(Context& context, std::span<const std::uint32_t> from, std::uint32_t* to) {
  for_each(context, from.size(), [=] HEADRACE_ANYWHERE(std::size_t i) { to[i] = from[i]; });
}

}  // namespace

template <std::size_t D>
BoxTree<D>::BoxTree(Context& context, const PointSet& set, std::span<const std::uint32_t> order) {
  require_32_bit_rows(set.count);
  const Buffer own = order.empty() ? indices_where(context, set.count, IsPoint{set}) : Buffer();
  if (order.empty()) order = own.as<std::uint32_t>();
  rows = context.scratch<std::uint32_t>(order.size());
  const std::size_t leaves = divide_up(order.size(), leaf_size);
  points = context.scratch<PointN<D>>(leaves * leaf_size);
  nodes = context.scratch<Node>(2 * std::bit_ceil(max(leaves, least_leaves)));
  copy_rows(context, order, rows.data());
  enclose_rows(context, *this, set);
}

template <std::size_t D>
void BoxTree<D>::shrink_to(Context& context, const PointSet& set,
                           std::span<const std::uint32_t> order) {
  const std::size_t leaves = divide_up(order.size(), leaf_size);
  rows = rows.first(order.size());
  points = points.first(leaves * leaf_size);
  nodes = nodes.first(2 * std::bit_ceil(max(leaves, least_leaves)));
  copy_rows(context, order, rows.data());
  enclose_rows(context, *this, set);
}

// One grid over the whole cloud is too coarse where there are stray points or far clusters, so
// dense cells are sorted again. The order affects only the speed of a search.
template <std::size_t D>
void BoxTree<D>::sort_along(Context& context, const PointSet& set, const Curve& curve) {
  Buffer working = context.buffer<std::uint64_t>(rows.size());
  const auto keys = working.as<std::uint64_t>();
  for (int round = 0; round < most_rounds; ++round) {
    const int bits = round == 0 ? first_keys(context, *this, curve, keys)
                                : refine_keys(context, *this, curve, keys);
    if (bits == 0) return;
    sort(context, keys, rows, bits);
    enclose_rows(context, *this, set);
  }
}

template struct BoxTree<3>;
template struct BoxTree<Coordinates::most_dimensions>;

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
