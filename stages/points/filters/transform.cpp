// Turns a cloud about a point and then shifts it, with its normals and stations. Coordinates become
// doubles.
//   moved: {use: points.transform, from: cloud,
//           with: {rotation: "90,0,0", about: "512000,5400000,0", shift: "0,0,1.5"}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/point_reader.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/layout.hpp>

#include "points/render/camera.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

struct Motion {
  HEADRACE_ANYWHERE Vector turned(const Vector& way) const {
    Vector result{};
    for (int i = 0; i < 3; ++i) {
      result[i] = axes[0][i] * way[0] + axes[1][i] * way[1] + axes[2][i] * way[2];
    }
    return result;
  }
  HEADRACE_ANYWHERE Vector moved(const Vector& point) const {
    const Vector way = turned({point[0] - about[0], point[1] - about[1], point[2] - about[2]});
    return {way[0] + about[0] + shift[0], way[1] + about[1] + shift[1],
            way[2] + about[2] + shift[2]};
  }

  std::array<Vector, 3> axes;
  Vector about;
  Vector shift;
};

PointCloud move_points(Context& context, const PointCloud& cloud, Motion motion) {
  PointCloud moved = with_attributes(context, cloud, {"x", "y", "z"}, Scalar::float64, true);
  moved.buffers.back() = context.buffer<Vector>(cloud.count);
  const std::array fields = {Attribute(moved, "x"), Attribute(moved, "y"), Attribute(moved, "z")};
  const Vector* from = cloud.positions().data();
  Vector* to = moved.positions().data();
  for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    to[row] = motion.moved(from[row]);
    for (int axis = 0; axis < 3; ++axis) fields[axis].set(row, to[row][axis]);
  });
  return moved;
}

PointCloud turn_normals(Context& context, const PointCloud& cloud, Motion motion) {
  // PLY files call them nx, ny and nz.
  const std::string stem = cloud.layout->find("normal_x") != nullptr ? "normal_" : "n";
  const std::vector<std::string> names = {stem + "x", stem + "y", stem + "z"};
  std::array<Slot, 3> old{};
  for (int axis = 0; axis < 3; ++axis) {
    const Field* field = cloud.layout->find(names[axis]);
    if (field == nullptr) return cloud;
    old[axis] = field->slot;
  }
  PointCloud turned = with_attributes(context, cloud, names, Scalar::float32, true);
  const std::array fields = {Attribute(turned, names[0]), Attribute(turned, names[1]),
                             Attribute(turned, names[2])};
  for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    const Vector way = motion.turned(position_of(old, fields[0].records + row * fields[0].stride));
    for (int axis = 0; axis < 3; ++axis) fields[axis].set(row, static_cast<float>(way[axis]));
  });
  return turned;
}

void move_surroundings(PointCloud& cloud, const Motion& motion) {
  const auto layout = std::make_shared<PointLayout>(*cloud.layout);
  for (Pose& station : layout->stations) {
    const auto axes = axes_of(station.rotation);
    station = {motion.moved(station.eye),
               angles_of(motion.turned(axes[0]), motion.turned(axes[1]), motion.turned(axes[2]))};
  }
  cloud.layout = layout;
  CloudSummary& summary = cloud.summary;
  const double rise = motion.moved(summary.middle)[2] - summary.middle[2];
  summary.height = {summary.height.low + rise, summary.height.high + rise};
  summary.middle = motion.moved(summary.middle);
  summary.standpoint = motion.moved(summary.standpoint);
}

struct Transform : Stage {
  Input<PointCloud> in{this, "cloud"};
  Output<PointCloud> out{this, "cloud"};
  Triple rotation{this, "rotation", "Yaw, pitch and roll in degrees"};
  Triple about{this, "about", "The point to turn about; else the origin"};
  Triple shift{this, "shift", "Added after turning"};

  double cpu_seconds(Workloads work) const override { return 20e-9 * work[0].rows; }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    if (cloud.count == 0) return context.put(out, cloud);
    require_lengths(cloud);
    const Motion motion{axes_of((*rotation).value_or(Vector{})), (*about).value_or(Vector{}),
                        (*shift).value_or(Vector{})};
    PointCloud moved = turn_normals(context, move_points(context, cloud, motion), motion);
    move_surroundings(moved, motion);
    context.put(out, std::move(moved));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Transform>("transform", "Turn and shift a cloud");
}
