// Gives each point the attribute distance: how far the nearest point of a reference cloud is.
//   change: {use: points.distance, from: {cloud: cloud, reference: earlier}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/bounds.hpp>
#include <headrace/points/box.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/search.hpp>

using namespace headrace;
using namespace headrace::points;

namespace {

void store_distances(Context& context, const AttributeWriter distance, const KnnResults results) {
  for_each(context, results.rows.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    distance.set(results.rows[i], results.neighbours[i].distance);
  });
}

/// Two files that state no coordinate system may be in different ones, and then lie far apart.
void warn_if_apart(Context& context, const PointCloud& cloud, const PointCloud& reference) {
  const BoundingBox own = bounding_box(context, cloud);
  const BoundingBox other = bounding_box(context, reference);
  if (std::sqrt(own.squared_min_distance(other)) > max(own.longest_side(), other.longest_side())) {
    context.warn(
        "far_apart",
        "it is further from the reference than either is wide; are they in the same coordinates?",
        1);
  }
}

struct Distance : Stage {
  Input<PointCloud> in{this, "cloud"};
  Input<PointCloud> reference_in{this, "reference"};
  Output<PointCloud> out{this, "cloud"};

  double cpu_seconds(Workloads work) const override {
    return 400e-9 * (work[0].rows + work[1].rows);
  }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    const PointCloud& reference = context.get(reference_in);
    if (cloud.count == 0) return context.put(out, cloud);
    if (reference.count == 0) throw Error("the reference holds no points");
    require_same_crs(cloud, reference, "the reference");
    warn_if_apart(context, cloud, reference);
    PointCloud measured =
        with_attributes(context, cloud, {"distance"}, Scalar::float32, IfTypeDiffers::replace);
    knn_search(context, {.data = reference, .k = 1, .queries = cloud},
               [&](const KnnResults& results) {
                 store_distances(context, {measured, "distance"}, results);
               });
    context.put(out, std::move(measured));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Distance>("distance", "Measure each point's distance from a reference cloud");
}
