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

#include "points/rotation.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

struct RigidTransform {
  HEADRACE_ANYWHERE Vector rotated(const Vector& direction) const {
    Vector result{};
    for (int i = 0; i < 3; ++i) {
      result[i] = axes[0][i] * direction[0] + axes[1][i] * direction[1] + axes[2][i] * direction[2];
    }
    return result;
  }
  HEADRACE_ANYWHERE Vector moved(const Vector& point) const {
    const Vector direction =
        rotated({point[0] - about[0], point[1] - about[1], point[2] - about[2]});
    return {direction[0] + about[0] + shift[0], direction[1] + about[1] + shift[1],
            direction[2] + about[2] + shift[2]};
  }

  std::array<Vector, 3> axes;
  Vector about;
  Vector shift;
};

PointCloud move_points(Context& context, const PointCloud& cloud, RigidTransform motion) {
  PointCloud moved =
      with_attributes(context, cloud, {"x", "y", "z"}, Scalar::float64, IfTypeDiffers::replace);
  moved.buffers.back() = context.buffer<Vector>(cloud.count);
  const std::array fields = {AttributeWriter(moved, "x"), AttributeWriter(moved, "y"),
                             AttributeWriter(moved, "z")};
  const Vector* from = cloud.positions().data();
  Vector* to = moved.positions().data();
  for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    to[row] = motion.moved(from[row]);
    for (int axis = 0; axis < 3; ++axis) fields[axis].set(row, to[row][axis]);
  });
  return moved;
}

PointCloud rotate_normals(Context& context, const PointCloud& cloud, RigidTransform motion) {
  // PLY files call them nx, ny and nz.
  const std::string stem = cloud.layout->find("normal_x") != nullptr ? "normal_" : "n";
  const std::vector<std::string> names = {stem + "x", stem + "y", stem + "z"};
  std::array<Slot, 3> old{};
  for (int axis = 0; axis < 3; ++axis) {
    const Field* field = cloud.layout->find(names[axis]);
    if (field == nullptr) return cloud;
    old[axis] = field->slot;
  }
  PointCloud rotated =
      with_attributes(context, cloud, names, Scalar::float32, IfTypeDiffers::replace);
  const std::array fields = {AttributeWriter(rotated, names[0]), AttributeWriter(rotated, names[1]),
                             AttributeWriter(rotated, names[2])};
  const std::byte* records = cloud.records().data();
  const std::size_t stride = cloud.layout->stride;
  for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    const Vector direction = motion.rotated(position_of(old, records + row * stride));
    for (int axis = 0; axis < 3; ++axis) fields[axis].set(row, direction[axis]);
  });
  return rotated;
}

void transform_metadata(PointCloud& cloud, const RigidTransform& motion) {
  const auto layout = std::make_shared<PointLayout>(*cloud.layout);
  for (Pose& station : layout->stations) {
    const auto axes = axes_of_angles(station.rotation);
    station = {
        motion.moved(station.eye),
        angles_of(motion.rotated(axes[0]), motion.rotated(axes[1]), motion.rotated(axes[2]))};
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
  Triple about{this, "about", "The point to turn about; by default the origin"};
  Triple shift{this, "shift", "The offset that is added after turning"};

  double cpu_seconds(Workloads work) const override { return 20e-9 * work[0].rows; }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    if (cloud.count == 0) return context.put(out, cloud);
    require_linear_units(cloud);
    const RigidTransform motion{axes_of_angles((*rotation).value_or(Vector{})),
                                (*about).value_or(Vector{}), (*shift).value_or(Vector{})};
    PointCloud moved = rotate_normals(context, move_points(context, cloud, motion), motion);
    transform_metadata(moved, motion);
    context.put(out, std::move(moved));
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Transform>("transform", "Turn and shift a cloud");
}
