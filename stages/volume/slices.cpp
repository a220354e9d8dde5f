// Takes a picture along each axis. volume.slices takes the middle slices, and volume.projections
// the maximum intensity projections. If there is a fourth axis, both show the first volume.
//   middle: {use: volume.slices, from: scan}
#include <array>
#include <cmath>
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>
#include <headrace/volume/conversion.hpp>
#include <headrace/volume/summaries.hpp>

namespace headrace::volume {
namespace {

struct IndexRange {
  std::size_t first;
  std::size_t end;
};

/// Updates each plane with the maximum of the slab's voxels within that axis's range of indices.
/// NaN is ignored.
void project(Context& context, const Slab& slab, const std::array<IndexRange, 3> ranges,
             Planes& planes) {
  const float* voxels = slab.voxels().data();
  const std::size_t width = slab.layout->width();
  const std::size_t height = slab.layout->height();
  const std::size_t pitch = slab.pitch;
  const std::size_t first = slab.first;
  float* plane_x = &planes.plane(0)[first * height];
  const auto along_x = [=] HEADRACE_ANYWHERE(std::size_t row) {
    float maximum = -HUGE_VALF;
    for (std::size_t x = ranges[0].first; x < ranges[0].end; ++x) {
      maximum = headrace::max(maximum, voxels[row * pitch + x]);
    }
    plane_x[row] = maximum;
  };
  for_each(context, slab.count * height, along_x, 256);

  // A team takes the element-wise maximum of several rows into one row of a plane.
  const auto max_of_rows = [=] HEADRACE_ANYWHERE(Team team, float* to, const float* from,
                                                 std::size_t step, std::size_t rows) {
    for (std::size_t i = 0; i < rows; ++i) {
      team.each(static_cast<int>(width),
                [&](int x) { to[x] = headrace::max(to[x], from[i * step + x]); });
    }
  };
  float* plane_y = &planes.plane(1)[first * width];
  const auto along_y = [=] HEADRACE_ANYWHERE(std::size_t z, Team team, char& /*shared*/) {
    max_of_rows(team, plane_y + z * width, voxels + (z * height + ranges[1].first) * pitch, pitch,
                ranges[1].end - ranges[1].first);
  };
  for_each_in_teams<char>(context, slab.count, along_y, 1);

  const IndexRange in_slab{max(ranges[2].first, first), min(ranges[2].end, first + slab.count)};
  float* plane_z = planes.plane(2).data();
  const auto along_z = [=] HEADRACE_ANYWHERE(std::size_t y, Team team, char& /*shared*/) {
    max_of_rows(team, plane_z + y * width, voxels + ((in_slab.first - first) * height + y) * pitch,
                height * pitch, in_slab.end - in_slab.first);
  };
  if (in_slab.first < in_slab.end) for_each_in_teams<char>(context, height, along_z, 8);
}

/// A middle slice is treated as a projection of a range that is one voxel thick.
template <bool is_projection>
struct TakePlanes : TakesAnyVoxels<> {
  Input<Slab> in{this, "slices", Need::in_order};
  Output<Planes> out{this, "planes", Gives::once};

  double cpu_seconds(Workloads work) const override { return 0.8e-9 * work[0].elements; }

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    auto& planes = context.state<Planes>();
    if (slab.first >= slab.layout->depth()) return;
    if (planes.count == 0) {
      planes = context.allocate<Planes>(1, slab.layout);
      for (int axis = 0; axis < 3; ++axis) fill(context, planes.plane(axis), -HUGE_VALF);
    }
    std::array<IndexRange, 3> ranges{};
    for (int axis = 0; axis < 3; ++axis) {
      const std::size_t side = slab.layout->shape[axis];
      ranges[axis] = is_projection ? IndexRange{0, side} : IndexRange{side / 2, side / 2 + 1};
    }
    project(context, converted(context, slab, Scalar::float32, Losses::ignore), ranges, planes);
  }

  void finish(Context& context) const override { context.put(out, context.state<Planes>()); }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<TakePlanes<false>>("slices", "Take the middle slice along each axis");
  registry.add<TakePlanes<true>>("projections", "Take the maximum intensity along each axis");
}

}  // namespace headrace::volume
