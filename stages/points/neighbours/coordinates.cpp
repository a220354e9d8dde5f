// Takes a cloud's positions as coordinates, without copying them. The cloud's octree, if it is
// given, saves points.pair_distances a sort.
//   positions: {use: points.coordinates, from: cloud}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/octree.hpp>

using namespace headrace;

namespace {

struct Positions : Stage {
  Input<PointCloud> in{this, "cloud"};
  Input<Octree> octree_in{this, "octree", Need::optional};
  Output<Coordinates> out{this, "points"};

  double cpu_seconds(Workloads work) const override { return 5e-9 * work[0].rows; }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    Coordinates positions(3);
    positions.count = cloud.count;
    if (cloud.count > 0) positions.buffers = {cloud.buffers[1]};
    const Octree& tree = context.get(octree_in);
    if (!tree.order().empty()) {
      if (tree.order().size() != cloud.count) throw Error("the octree is of another cloud");
      // Within a leaf the points are in no order, so large leaves are of no use.
      if (tree.edge <= 8 * cloud.summary.spacing) positions.buffers.push_back(tree.buffers.back());
    }
    positions.layout = cloud.layout;
    positions.spacing = cloud.summary.spacing;
    context.put(out, std::move(positions));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Positions>("coordinates", "Take a cloud's positions as coordinates");
}
