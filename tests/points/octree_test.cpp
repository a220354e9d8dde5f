// Checks the octree and its rays against brute force.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <rapidcheck.h>

#include <headrace/points/octree.hpp>
#include <random>

#include "support/clouds.hpp"

using namespace headrace;
using namespace headrace::test;
using points::OctreeCell;

namespace {

struct Built {
  Octree tree;
  std::vector<std::int64_t> leaves;
  std::vector<double> distances;
  RunReport report;
};

Built build(const std::vector<double>& cloud, double leaf, const std::vector<double>& rays = {}) {
  const auto cloud_script = cut_up(records_of(cloud), 90, 40);
  const auto ray_script = cut_up(records_of(rays, {"dx", "dy", "dz"}), 100, 70);
  Built built;
  Rig rig;
  rig.add<Give<PointRecords>>("cloud", &cloud_script, 2);
  rig.add<Give<PointRecords>>("rays", &ray_script, 2);
  rig.add<Look<Octree>>("tree", [&](const Octree& tree) { built.tree = tree; });
  rig.add<Look<RayHits>>("hits", [&](const RayHits& hits) {
    std::ranges::copy(hits.leaves(), std::back_inserter(built.leaves));
    std::ranges::copy(hits.distances(), std::back_inserter(built.distances));
  });
  built.report = rig.run(fmt::format(R"(  points: {{use: test.cloud}}
  rays: {{use: test.rays}}
  cloud: {{use: points.load, from: points}}
  tree: {{use: points.octree, from: cloud, with: {{leaf: {}}}}}
  hits: {{use: points.raycast, from: {{rays: rays, octree: tree}}}}
  a: {{use: test.tree, from: tree}}
  b: {{use: test.hits, from: hits}}
)",
                                     leaf));
  return built;
}

/// Returns points on a lattice of quarter leaves, so that they repeat and lie on faces. Some clouds
/// are flat, or a line.
std::vector<double> any_cloud(std::mt19937& random) {
  std::array<unsigned, 3> spans{};
  for (unsigned& span : spans) span = std::array{1U, 7U, 60U, 60U}[random() % 4];
  std::vector<double> cloud(3 * std::array{1, 2, 40, 400}[random() % 4]);
  for (std::size_t i = 0; i < cloud.size(); ++i) {
    cloud[i] = 512'000 + static_cast<double>(random() % spans[i % 3]) / 8;
  }
  return cloud;
}

using Leaves = std::map<OctreeCell, std::vector<std::uint32_t>>;

void collect(const Octree& tree, std::uint32_t node, int level, const OctreeCell& cell,
             Leaves& leaves) {
  if (level == 0) {
    const std::size_t leaf = node - tree.masks().size();
    RC_ASSERT(points::morton_decode(tree.leaf_keys()[leaf]) == cell);
    leaves[cell].assign(tree.order().data() + tree.leaf_starts()[leaf],
                        tree.order().data() + tree.leaf_starts()[leaf + 1]);
    return;
  }
  for (unsigned child = 0, next = tree.first_children()[node]; child < 8; ++child) {
    if ((tree.masks()[node] >> child & 1U) == 0) continue;
    collect(
        tree, next++, level - 1,
        {2 * cell[0] + (child & 1U), 2 * cell[1] + (child >> 1U & 1U), 2 * cell[2] + (child >> 2U)},
        leaves);
  }
}

/// Returns where a ray enters a leaf, in lengths of its direction, or infinity if it misses.
double entry(const Octree& tree, const OctreeCell& cell, const double* ray) {
  double first = 0;
  double last = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis) {
    const double start = (ray[axis] - tree.origin[axis]) / tree.edge;
    const double step = ray[3 + axis] / tree.edge;
    if (step == 0 && std::floor(start) != cell[axis]) return HUGE_VAL;
    if (step == 0) continue;
    const auto [near, far] =
        std::minmax({(cell[axis] - start) / step, (cell[axis] + 1 - start) / step});
    first = max(first, near);
    last = min(last, far);
  }
  return first < last ? first : HUGE_VAL;
}

}  // namespace

TEST_SUITE_BEGIN("points");

TEST_CASE("the tree's tables lead to every point's leaf") {
  CHECK(rc::check([] {
    std::mt19937 random(*rc::gen::arbitrary<unsigned>());
    const std::vector<double> cloud = any_cloud(random);
    const double leaf = *rc::gen::element(0.5, 0.3, 0.00001);
    const Octree tree = build(cloud, leaf).tree;
    Vector least{HUGE_VAL, HUGE_VAL, HUGE_VAL};
    for (std::size_t i = 0; i < cloud.size(); ++i) least[i % 3] = min(least[i % 3], cloud[i]);
    Leaves expected;
    std::uint32_t largest = 0;
    for (std::uint32_t point = 0; point < cloud.size() / 3; ++point) {
      OctreeCell cell{};
      for (int axis = 0; axis < 3; ++axis) {
        cell[axis] = static_cast<std::uint32_t>((cloud[3 * point + axis] - least[axis]) / leaf);
      }
      largest = max(largest, std::ranges::max(cell));
      expected[cell].push_back(point);
    }
    RC_ASSERT(tree.depth == static_cast<int>(std::bit_width(largest)));
    Leaves found;
    collect(tree, 0, tree.depth, {}, found);
    RC_ASSERT(found == expected);
  }));
}

TEST_CASE("a ray hits the nearest leaf, also along axes and faces, and from inside") {
  CHECK(rc::check([] {
    std::mt19937 random(*rc::gen::arbitrary<unsigned>());
    const std::vector<double> cloud = any_cloud(random);
    std::vector<double> rays(1800);
    for (std::size_t i = 0; i < rays.size(); ++i) {
      const double small = static_cast<double>(random() % 5) - 2;
      const double aimed = i % 6 < 3 ? 0 : cloud[(i / 6 * 3) % cloud.size() + i % 3] - rays[i - 3];
      rays[i] = i % 6 < 3 ? 511'999 + static_cast<double>(random() % 20) / 2
                          : (i / 6 % 2 == 0 ? small : aimed);
    }
    const Built built = build(cloud, *rc::gen::element(0.5, 0.3), rays);
    RC_ASSERT(built.leaves.size() == rays.size() / 6);
    for (std::size_t i = 0; i < built.leaves.size(); ++i) {
      const double* ray = &rays[6 * i];
      points::OctreeHit expected;
      for (std::size_t leaf = 0; leaf < built.tree.leaf_keys().size(); ++leaf) {
        const double along =
            entry(built.tree, points::morton_decode(built.tree.leaf_keys()[leaf]), ray);
        if (along < expected.along) expected = {static_cast<std::int64_t>(leaf), along};
      }
      RC_ASSERT(built.leaves[i] == expected.leaf);
      if (expected.leaf >= 0) {
        RC_ASSERT(std::abs(built.distances[i] -
                           expected.along * std::hypot(ray[3], ray[4], ray[5])) < 1e-9);
      }
    }
  }));
}

TEST_CASE("a stray point at the origin spoils neither the leaf size nor the tree") {
  std::vector<double> cloud = {0, 0, 0};
  for (int row = 0; row < 100; ++row) {
    for (int column = 0; column < 100; ++column) {
      cloud.insert(cloud.end(), {500'000 + 0.05 * column, 5'400'000 + 0.05 * row, 30});
    }
  }
  const Built built = build(cloud, 0);
  CHECK(built.tree.edge == doctest::Approx(0.15).epsilon(0.03));
  CHECK(built.tree.leaf_starts().back() == 10'000);
  CHECK(built.tree.order().back() == 0);
  CHECK(built.report.warnings.at(0).code == "stray_points");
  CHECK_THROWS_WITH(build(cloud, 1e-7), doctest::Contains("give a larger leaf"));
}

TEST_CASE("a cloud that cannot fit is refused before any memory is taken") {
  PointRecords records = records_of({1, 2, 3});
  auto layout = std::make_shared<PointLayout>(*records.layout);
  layout->most_points = std::uint64_t{1} << 31U;
  layout->stride = 32'768 - 72;  // Loading allows for the rest.
  records.layout = layout;
  const Script<PointRecords> script = {{records}};
  Rig rig;
  rig.add<Give<PointRecords>>("give", &script);
  const char* stages = "  g: {use: test.give}\n  c: {use: points.load, from: g}\n";
  CHECK_THROWS_WITH(rig.run(stages), doctest::Contains("it needs 65536.0 GiB of memory"));
  if (tested_gpu()) CHECK_THROWS_AS(rig.run(stages), TooLargeForGpu);
}
