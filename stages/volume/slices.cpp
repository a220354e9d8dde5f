// Takes a picture along each axis: volume.slices the middle slices, and volume.projections the
// greatest voxel on each line. Of a fourth axis they show the first volume.
//   middle: {use: volume.slices, from: scan}
#include <headrace/plugin.hpp>
#include <headrace/team.hpp>
#include <headrace/volume/slab.hpp>
#include <headrace/volume/summaries.hpp>

using namespace headrace;
using namespace headrace::volume;

namespace {

struct Span {
  std::size_t first;
  std::size_t end;
};

/// Raises each plane to the greatest voxel within its axis's span. NaN is passed over.
void project(Context& context, const Slab& slab, const std::array<Span, 3> spans, Planes& planes) {
  const float* voxels = slab.voxels().data();
  const std::size_t width = slab.layout->width();
  const std::size_t height = slab.layout->height();
  const std::size_t pitch = slab.pitch;
  const std::size_t first = slab.first;
  float* across_x = &planes.across(0)[first * height];
  const auto along_x = [=] HEADRACE_ANYWHERE(std::size_t row) {
    float most = -HUGE_VALF;
    for (std::size_t x = spans[0].first; x < spans[0].end; ++x) {
      most = headrace::max(most, voxels[row * pitch + x]);
    }
    across_x[row] = most;
  };
  for_each(context, slab.count * height, along_x, 256);

  // A team folds rows into one row of a plane.
  const auto fold = [=] HEADRACE_ANYWHERE(Team team, float* to, const float* from, std::size_t step,
                                          std::size_t rows) {
    for (std::size_t i = 0; i < rows; ++i) {
      team.each(static_cast<int>(width),
                [&](int x) { to[x] = headrace::max(to[x], from[i * step + x]); });
    }
  };
  float* across_y = &planes.across(1)[first * width];
  const auto along_y = [=] HEADRACE_ANYWHERE(std::size_t z, Team team, char& /*desk*/) {
    fold(team, across_y + z * width, voxels + (z * height + spans[1].first) * pitch, pitch,
         spans[1].end - spans[1].first);
  };
  for_each_in_teams<char>(context, slab.count, along_y, 1);

  const Span own{max(spans[2].first, first), min(spans[2].end, first + slab.count)};
  float* across_z = planes.across(2).data();
  const auto along_z = [=] HEADRACE_ANYWHERE(std::size_t y, Team team, char& /*desk*/) {
    fold(team, across_z + y * width, voxels + ((own.first - first) * height + y) * pitch,
         height * pitch, own.end - own.first);
  };
  if (own.first < own.end) for_each_in_teams<char>(context, height, along_z, 8);
}

template <bool is_whole>
struct Look : Stage {
  Input<Slab> in{this, "slices", Need::in_order};
  Output<Planes> out{this, "planes", Gives::once};

  double cpu_seconds(Workloads work) const override { return 0.8e-9 * work[0].elements; }

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    auto& planes = context.state<Planes>();
    if (slab.first >= slab.layout->depth()) return;
    if (planes.count == 0) {
      planes = context.allocate<Planes>(1, slab.layout);
      for (int axis = 0; axis < 3; ++axis) fill(context, planes.across(axis), -HUGE_VALF);
    }
    std::array<Span, 3> spans{};
    for (int axis = 0; axis < 3; ++axis) {
      const std::size_t side = slab.layout->shape[axis];
      spans[axis] = is_whole ? Span{0, side} : Span{side / 2, side / 2 + 1};
    }
    project(context, slab, spans, planes);
  }

  void finish(Context& context) const override { context.put(out, context.state<Planes>()); }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) {
  registry.add<Look<false>>("slices", "Take the middle slice along each axis");
  registry.add<Look<true>>("projections", "Take the maximum intensity along each axis");
}
