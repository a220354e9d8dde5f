// Finds the first octree leaf on each ray. A ray is a point with a direction in its attributes dx,
// dy and dz.
//   hits: {use: points.raycast, from: {rays: rays, octree: tree}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/points/octree.hpp>
#include <headrace/points/usable.hpp>

using namespace headrace;

namespace {

struct Raycast : Stage {
  Input<PointRecords> in{this, "rays"};
  Input<Octree> octree{this, "octree"};
  Output<RayHits> out{this, "hits"};

  void process(Context& context) const override {
    const PointRecords& rays = context.get(in);
    auto hits = context.allocate<RayHits>(rays.count);
    if (rays.count > 0) cast(context, rays, context.get(octree), hits);
    context.put(out, std::move(hits));
  }

  static void cast(Context& context, const PointRecords& rays, const Octree& cloud_tree,
                   RayHits& hits) {
    const points::OctreeView tree(cloud_tree);
    const double factor = cloud_tree.height_factor;
    const auto slot = [&](const char* name) {
      const Field* field = rays.layout->find(name);
      if (field == nullptr) throw Error("rays need the attributes dx, dy and dz, as plain numbers");
      return field->slot;
    };
    const std::array<Slot, 3> starts = rays.layout->position();
    const std::array<Slot, 3> directions = {slot("dx"), slot("dy"), slot("dz")};
    const std::byte* records = rays.records().data();
    const std::size_t stride = rays.layout->stride;
    const auto leaves = hits.leaves();
    const auto distances = hits.distances();
    const auto cast_one = [=] HEADRACE_ANYWHERE(std::size_t i) {
      const Vector direction =
          points::in_horizontal_units(position_of(directions, records + i * stride), factor);
      const Vector start =
          points::in_horizontal_units(position_of(starts, records + i * stride), factor);
      const points::OctreeHit hit = tree.first_hit(start, direction);
      leaves[i] = hit.leaf;
      distances[i] = hit.leaf < 0 ? HUGE_VAL
                                  : hit.along * sqrt(direction[0] * direction[0] +
                                                     direction[1] * direction[1] +
                                                     direction[2] * direction[2]);
    };
    for_each(context, rays.count, cast_one, 1024);
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Raycast>("raycast", "Find the first octree leaf on each ray", 2);
}
