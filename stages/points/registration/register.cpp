// Aligns a levelled scan with a reference scan, and moves it into the reference's coordinates.
//   aligned: {use: points.register, from: {cloud: cloud, reference: reference}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/bounds.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <sstream>

#include "points/filters/moving.hpp"
#include "points/registration/align.hpp"

namespace headrace::points::registration {
namespace {

/// Returns the frame of a cloud, in the units of the reference's x and y. If either states no
/// units, they are taken to be the same.
WorkingFrame frame_of(const PointCloud& cloud, const PointLayout& reference) {
  const double own = Crs::of(*cloud.layout).properties().units.metres;
  const double wanted = Crs::of(reference).properties().units.metres;
  const double unit = own > 0 && wanted > 0 ? own / wanted : 1;
  return {cloud.summary.middle, {unit, unit, unit * cloud.layout->height_factor}};
}

/// Returns the motion of the files' coordinates that a pose between working frames stands for.
RigidTransform in_files(const RigidTransform& pose, const WorkingFrame& from,
                        const WorkingFrame& to) {
  RigidTransform motion = between_units(pose, from.units, to.units);
  motion.about = from.origin;
  for (int axis = 0; axis < 3; ++axis) {
    motion.shift[axis] = to.origin[axis] - from.origin[axis] + pose.shift[axis] / to.units[axis];
  }
  return motion;
}

/// Returns the cloud's layout in the reference's coordinate system.
PointLayout relabelled(PointLayout layout, const PointLayout& reference) {
  const std::string own_units = layout.units;
  Crs::of(reference).apply_to(layout);
  layout.crs_origin = CrsOrigin::stated;
  if (layout.units == "unknown") layout.units = own_units;
  return layout;
}

/// Keeps a LAS file's coordinates as integers, on a grid that is fine enough for moved points, so
/// that they can be written in one pass. Any others become doubles.
PointLayout with_grid(Context& context, const PointCloud& cloud, const RigidTransform& motion,
                      PointLayout layout) {
  constexpr double coarsest_step = 1e-4;
  constexpr double round_offset = 100;
  if (layout.format != "las" && layout.format != "laz") return without_grid(layout);
  const BoundingBox box = bounding_box(context, cloud);
  const Vector middle = motion.moved(scaled(added(box.low, box.high), 0.5));
  for (int axis = 0; axis < 3; ++axis) {
    Slot& slot = layout.fields[axis].slot;
    const double step = min(std::abs(slot.scale), coarsest_step);
    double reach = round_offset;
    for (int from = 0; from < 3; ++from) {
      reach += std::abs(motion.axes[from][axis]) * (box.high[from] - box.low[from]) / 2;
    }
    if (slot.scalar != Scalar::int32 || reach > step * INT32_MAX) return without_grid(layout);
    slot.scale = step;
    slot.add = std::round(middle[axis] / round_offset) * round_offset + 0.0;  // Never -0.
  }
  layout.suggested_grid = {};
  return layout;
}

Registration record_of(Context& context, const Alignment& alignment, const RigidTransform& motion,
                       const std::string& units) {
  auto record = context.allocate_on_host<Registration>(1);
  const Vector shift = motion.moved({});
  const std::span<double> matrix = record.matrix();
  std::ranges::fill(matrix, 0);
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) matrix[4 * row + column] = motion.axes[column][row];
    matrix[4 * row + 3] = shift[row];
  }
  matrix.back() = 1;
  const auto& axes = alignment.fit.pose.axes;
  record.rotation = angles_of(axes[0], axes[1], axes[2]);
  record.residuals = alignment.fit.residuals;
  record.conflict = alignment.conflict;
  record.units = units;
  record.doubt = alignment.doubt;
  return record;
}

void warn_of_reliance(Context& context, const Reliance& reliance, const WorkingFrame& frame) {
  const auto in_file = [&](int axis) {
    return std::to_string(
        std::llround(frame.origin[axis] + reliance.place[axis] / frame.units[axis]));
  };
  const std::string object =
      "the object near x " + in_file(0) + ", y " + in_file(1) + " of the reference";
  std::ostringstream text;
  text.precision(2);
  if (reliance.shift) {
    text << "the fit is ambiguous: without " << object << ", the pose would differ by about "
         << *reliance.shift << "; cut out what has moved between the scans";
  } else {
    text << "in one direction only " << object
         << " holds the pose, which is wrong if that object has moved between the scans; check "
            "that it stood still";
  }
  context.warn(reliance.shift ? "ambiguous_pose" : "unconfirmed_pose", text.str(), 1);
}

struct Register : Stage {
  Input<PointCloud> in{this, "cloud"};
  Input<PointCloud> reference_in{this, "reference"};
  Output<PointCloud> out{this, "cloud"};
  Output<Registration> transform{this, "transform", Gives::each_batch, Placement::on_host};
  Triple rotation{this, "rotation",
                  "A first guess at the yaw, pitch and roll in degrees, about the scan's origin"};
  Triple shift{this, "shift",
               "A first guess at where the scan's origin lies in the reference; 0,0,0 if they are "
               "roughly aligned"};
  Option<double> min_overlap{this, "min_overlap", 0.15,
                             "The least share of one scan's surface that the other must have too",
                             between(0, 1)};
  Option<double> max_conflict{
      this, "max_conflict", 0.12,
      "The largest share of the compared surfaces that may stand in the other scan's empty space",
      between(0, 1)};
  Option<std::string> doubtful{
      this, "doubtful", "fail",
      "What to do if the pose cannot be trusted; warn gives the best one all the same",
      one_of({"fail", "warn"})};

  /// Only moving the cloud takes longer for more than a million points.
  double cpu_seconds(Workloads work) const override {
    return 20e-9 * work[0].rows + 400e-9 * (min(work[0].rows, 1e6) + min(work[1].rows, 1e6));
  }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    const PointCloud& reference = context.get(reference_in);
    if (context.work_item().tile) {
      throw Error("a scan is registered as a whole, so leave out --tiles");
    }
    if (cloud.count == 0 || reference.count == 0) {
      raise(context,
            cloud.count == 0 ? "the scan holds no points" : "the reference holds no points");
      context.put(transform, Registration());
      return context.put(out, cloud);
    }
    require_linear_units(context, cloud);
    require_linear_units(context, reference, "the reference's");
    const WorkingFrame from = frame_of(cloud, *reference.layout);
    const WorkingFrame to = frame_of(reference, *reference.layout);
    const Alignment alignment = align(context, {cloud, from}, {reference, to},
                                      {guess(from, to), min_overlap, max_conflict});
    if (!alignment.doubt.empty()) {
      raise(context, alignment.doubt);
    } else if (alignment.fit.reliance) {
      warn_of_reliance(context, *alignment.fit.reliance, to);
    }
    const RigidTransform motion = in_files(alignment.fit.pose, from, to);
    const PointLayout layout =
        with_grid(context, cloud, motion, relabelled(*cloud.layout, *reference.layout));
    PointCloud moved = moved_cloud(context, cloud, layout, alignment.fit.pose, motion);
    moved.summary.spacing *= from.units[0];
    moved.summary.radius *= from.units[0];
    context.put(transform, record_of(context, alignment, motion, moved.layout->units));
    context.put(out, std::move(moved));
  }

  void raise(Context& context, const std::string& doubt) const {
    if (*doubtful == "fail") throw Error(doubt);
    context.warn("doubtful_pose", doubt, 1);
  }

  std::optional<RigidTransform> guess(const WorkingFrame& from, const WorkingFrame& to) const {
    if (!*rotation && !*shift) return std::nullopt;
    RigidTransform pose{.axes = axes_of_angles((*rotation).value_or(Vector{}))};
    pose.shift =
        offset_between(pose.rotated(from.from_file({})), to.from_file((*shift).value_or(Vector{})));
    return pose;
  }
};

}  // namespace
}  // namespace headrace::points::registration

HEADRACE_PLUGIN(points, registry) {
  registry
      .add<headrace::points::registration::Register>("register",
                                                     "Align a levelled scan with a reference scan")
      .revision = 3;
}
