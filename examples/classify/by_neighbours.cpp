// Classifies each point as ground, wall or noise by its k nearest neighbours, on either device.
//   classes: {use: classify.by_neighbours, from: cloud, with: {k: 8, radius: 1}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/search.hpp>

using namespace headrace;
using namespace headrace::points;

namespace {

// These are the numbers of LAS's classes. A wall gets that of a building.
constexpr int ground = 2;
constexpr int wall = 6;
constexpr int noise = 7;

/// HEADRACE_ANYWHERE compiles this for both devices, which give the same answer.
HEADRACE_ANYWHERE int class_of(std::span<const Vector> positions, std::size_t row,
                               std::span<const Neighbour> neighbours) {
  if (!neighbours.back().exists()) return noise;  // Fewer than k lie within the radius.
  double vertical = 0;
  double total = 0;
  for (const Neighbour& neighbour : neighbours) {
    const double rise = positions[neighbour.row][2] - positions[row][2];
    vertical += rise * rise;
    total += neighbour.distance * neighbour.distance;
  }
  // The vertical share is 0 on level ground, about 1/4 at a slope of 45°, and about 1/2 on a wall.
  return vertical <= total / 4 ? ground : wall;
}

void store_classes(Context& context, const KnnResults results, PointCloud& cloud) {
  const std::span<const Vector> positions = cloud.positions();
  const AttributeWriter classification(cloud, "classification");
  for_each(context, results.rows.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::size_t row = results.rows[i];
    classification.set(row, class_of(positions, row, results.neighbours_of(i)));
  });
}

struct ByNeighbours : Stage {
  Input<PointCloud> in{this, "cloud"};
  Output<PointCloud> out{this, "cloud"};
  Option<int> k{this, "k", 8, "How many neighbours a point is judged by",
                between(1, most_neighbours)};
  Option<double> radius{this, "radius", 1,
                        "A point with fewer than k others within this distance is noise", above(0)};

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    require_linear_units(cloud);
    // Other stages share the input, so the classes go into a copy.
    PointCloud classified =
        with_attributes(context, cloud, {"classification"}, Scalar::uint8, IfTypeDiffers::keep);
    knn_search(context, {.data = cloud, .k = k, .squared_radius = squared_radius_for(radius)},
               [&](const KnnResults& results) { store_classes(context, results, classified); });
    context.put(out, std::move(classified));
  }
};

}  // namespace

HEADRACE_PLUGIN(classify, registry) {
  registry.add<ByNeighbours>("by_neighbours", "Classify points as ground, wall or noise");
}
