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

void note(Context& context, const Attribute distance, const Answers answers) {
  for_each(context, answers.rows.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    distance.set(answers.rows[i], static_cast<float>(answers.neighbours[i].distance));
  });
}

/// Files that state no coordinate system can be in different ones.
void warn_if_apart(Context& context, const PointCloud& cloud, const PointCloud& reference) {
  const Box own = bounds_within(context, cloud);
  const Box other = bounds_within(context, reference);
  if (std::sqrt(own.squared_gap(other)) > max(own.longest_side(), other.longest_side())) {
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
    require_comparable(cloud, reference, "the reference");
    warn_if_apart(context, cloud, reference);
    PointCloud measured = with_attributes(context, cloud, {"distance"}, Scalar::float32, true);
    find_exactly(context, {reference, cloud, 1}, [&](const Answers& answers) {
      note(context, {measured, "distance"}, answers);
    });
    context.put(out, std::move(measured));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Distance>("distance", "Measure each point's distance from a reference cloud");
}
