// Gives each point the attribute distance: how far the nearest point of a reference cloud is.
//   change: {use: points.distance, from: {cloud: cloud, reference: earlier}}
#include <headrace/headrace.hpp>

#include "points/editing.hpp"
#include "points/search.hpp"
#include "points/systems.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

void measure(Context& context, PointCloud& cloud, const PointCloud& reference) {
  const SearchTree tree(context, reference);
  const Attribute distance(cloud, "distance");
  const Vector* positions = cloud.positions().data();
  const auto measure_one = [=] HEADRACE_ANYWHERE(std::size_t row) {
    Nearest<1> nearest(1, HUGE_VAL);
    tree.search(positions[row], tree.place_near(positions[row]), nearest);
    distance.set(row, static_cast<float>(sqrt(nearest.bound)));
  };
  for_each(context, cloud.count, measure_one, 1024);
}

struct Distance : Stage {
  Input<PointCloud> in{this, "cloud"};
  Input<PointCloud> reference_in{this, "reference"};
  Output<PointCloud> out{this, "cloud"};

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    const PointCloud& reference = context.get(reference_in);
    if (cloud.count == 0) return context.put(out, cloud);
    if (reference.count == 0) throw Error("the reference holds no points");
    require_lengths(cloud);
    require_lengths(reference);
    if (const auto clash = clash_of(*cloud.layout, *reference.layout)) {
      throw Error("it is in " + clash->first.substr(0, 60) + ", and the reference in " +
                  clash->second.substr(0, 60));
    }
    PointCloud measured = with_attributes(context, cloud, {"distance"}, Scalar::float32, true);
    measure(context, measured, reference);
    context.put(out, std::move(measured));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Distance>("distance", "Measure each point's distance from a reference cloud");
}
