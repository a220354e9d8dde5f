// The points are sorted by their Morton codes, as for `points.octree`. Each cell of every level is
// then a range of them, and its first point stands for it. So a point's level follows from how many
// bits its code shares with the one before.
#include "points/io/copc/hierarchy.hpp"

#include <algorithm>
#include <bit>
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <numeric>

#include "points/download_each.hpp"

namespace headrace::points::copc {
namespace {

constexpr int depth = Octree::most_depth;

/// This is a node, with the range of sorted points that lie within it.
struct Branch {
  int level;
  std::uint64_t code;  ///< This is the code of its lowest corner.
  std::uint32_t first;
  std::uint32_t end;
  std::uint32_t parent;
};

/// Says where the points from `first` on can go: `path` has the index of their node on each level.
struct Leaf {
  std::uint32_t first;
  int level;
  std::array<std::uint32_t, depth + 1> path;
};

Buffer codes_of(Context& context, std::span<const StoredPosition> positions, const Cube cube) {
  Buffer buffer = context.buffer<std::uint64_t>(positions.size());
  const auto codes = buffer.as<std::uint64_t>();
  for_each(context, positions.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    constexpr double cells = 1U << depth;
    OctreeCell cell{};
    for (int axis = 0; axis < 3; ++axis) {
      const double coordinate = positions[i][axis] * cube.scale[axis] + cube.offset[axis];
      cell[axis] = static_cast<std::uint32_t>(
          headrace::clamp((coordinate - cube.low[axis]) / cube.side * cells, 0.0, cells - 1));
    }
    codes[i] = morton_encode(cell);
  });
  return buffer;
}

/// Returns, for each of `wanted`, the index of the first sorted key that is not less than it.
template <class Key>
std::vector<std::uint32_t> find_all(Context& context, std::span<const Key> sorted,
                                    const std::vector<Key>& wanted) {
  const std::span<const Key> keys = context.upload(std::span(wanted));
  return download_each<std::uint32_t>(context, keys.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    return static_cast<std::uint32_t>(lower_bound_index(sorted, keys[i]));
  });
}

bool is_leaf(const Branch& branch) {
  return branch.end - branch.first <= most_leaf_points || branch.level == depth;
}

/// Splits the nodes that have too many points, level by level.
std::vector<Branch> subdivide(Context& context, std::span<const std::uint64_t> codes) {
  std::vector<Branch> branches = {{0, 0, 0, static_cast<std::uint32_t>(codes.size()), 0}};
  for (std::uint32_t done = 0; done < branches.size();) {
    std::vector<std::uint32_t> parents;
    std::vector<std::uint64_t> corners;
    for (; done < branches.size(); ++done) {
      if (is_leaf(branches[done])) continue;
      parents.push_back(done);
      const int shift = 3 * (depth - branches[done].level - 1);
      for (std::uint64_t child = 0; child <= 8; ++child) {
        corners.push_back(branches[done].code + (child << shift));
      }
    }
    const std::vector<std::uint32_t> starts = find_all(context, codes, corners);
    for (std::size_t i = 0; i < corners.size(); ++i) {
      if (i % 9 == 8 || starts[i] == starts[i + 1]) continue;
      const std::uint32_t parent = parents[i / 9];
      branches.push_back(
          {branches[parent].level + 1, corners[i], starts[i], starts[i + 1], parent});
    }
  }
  return branches;
}

std::vector<Leaf> leaves_of(const std::vector<Branch>& branches) {
  std::vector<Leaf> leaves;
  for (std::uint32_t index = 0; index < branches.size(); ++index) {
    if (!is_leaf(branches[index])) continue;
    Leaf& leaf = leaves.emplace_back(Leaf{branches[index].first, branches[index].level, {}});
    for (std::uint32_t node = index; node != 0; node = branches[node].parent) {
      leaf.path[branches[node].level] = node;
    }
  }
  std::ranges::sort(leaves, {}, &Leaf::first);
  return leaves;
}

/// Returns the index of each row's node. `rows` and `codes` are in Morton order.
std::span<std::uint32_t> nodes_of_rows(Context& context, std::span<const std::uint64_t> codes,
                                       std::span<const std::uint32_t> rows,
                                       const std::vector<Leaf>& on_host) {
  std::vector<std::uint32_t> firsts(on_host.size());
  std::ranges::transform(on_host, firsts.begin(), &Leaf::first);
  const std::span<const std::uint32_t> starts =
      context.upload(std::span<const std::uint32_t>(firsts));
  const std::span<const Leaf> leaves = context.upload(std::span(on_host));
  const auto nodes = context.scratch<std::uint32_t>(rows.size());
  for_each(context, rows.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const Leaf& leaf = leaves[lower_bound_index(starts, static_cast<std::uint32_t>(i + 1)) - 1];
    const std::uint64_t change = i == 0 ? UINT64_MAX : codes[i] ^ codes[i - 1];
    int level = 0;
    while (level < leaf.level &&
           change >> 3 * headrace::max(depth - sampling_levels - level, 0) == 0) {
      ++level;
    }
    nodes[rows[i]] = leaf.path[level];
  });
  return nodes;
}

void number_rows(Context& context, std::span<std::uint32_t> rows) {
  for_each(context, rows.size(),
           [=] HEADRACE_ANYWHERE(std::size_t i) { rows[i] = static_cast<std::uint32_t>(i); });
}

struct MortonBuilder final : HierarchyBuilder {
  Hierarchy build(Context& context, Buffer positions, const Cube& cube) const override {
    Buffer sorted = codes_of(context, positions.as<StoredPosition>(), cube);
    positions = {};
    const auto codes = sorted.as<std::uint64_t>();
    const auto rows = context.scratch<std::uint32_t>(codes.size());
    number_rows(context, rows);
    sort(context, codes, rows, 3 * depth);
    const std::vector<Branch> branches = subdivide(context, codes);
    const auto nodes = nodes_of_rows(context, codes, rows, leaves_of(branches));
    sorted = {};
    number_rows(context, rows);
    sort(context, nodes, rows, static_cast<int>(std::bit_width(branches.size())));

    std::vector<std::uint32_t> indices(branches.size() + 1);
    std::iota(indices.begin(), indices.end(), 0);
    const std::vector<std::uint32_t> starts = find_all<std::uint32_t>(context, nodes, indices);
    Hierarchy hierarchy{{}, context.download(rows)};
    for (std::size_t i = 0; i < branches.size(); ++i) {
      const Branch& branch = branches[i];
      hierarchy.nodes.push_back({branch.level,
                                 morton_decode(branch.code >> 3 * (depth - branch.level)),
                                 starts[i], starts[i + 1] - starts[i]});
    }
    return hierarchy;
  }
};

}  // namespace
}  // namespace headrace::points::copc

HEADRACE_PLUGIN(points, registry) {
  registry.extend<headrace::points::copc::MortonBuilder>("copc", {"copc"});
}
