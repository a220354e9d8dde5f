// Cuts a box out of a volume. Every voxel keeps its value and its place in space.
//   part: {use: volume.crop, from: scan, with: {first: [100, 120, 0], last: [399, 379, 149]}}
#include <cmath>
#include <headrace/plugin.hpp>
#include <headrace/volume/slab.hpp>
#include <memory>
#include <sstream>

#include "volume/derived_layout.hpp"
#include "volume/voxel_loops.hpp"

namespace headrace::volume {
namespace {

/// Copies the voxels from `corner` on, whose z counts from the slab's first slice.
template <class T>
void copy_box(Context& context, const Slab& from, const std::array<std::size_t, 3> corner,
              Slab& to) {
  const std::size_t pitch = from.pitch;
  const std::size_t slice_size = from.slice_size();
  const T* source = &from.numbers<T>()[corner[2] * slice_size + corner[1] * pitch + corner[0]];
  T* target = to.numbers<T>().data();
  const std::size_t width = to.layout->width();
  const std::size_t height = to.layout->height();
  for_each_row(
      context, to.count * height, width, [=] HEADRACE_ANYWHERE(std::size_t row, Team team) {
        const T* old_row = source + row / height * slice_size + row % height * pitch;
        team.each(static_cast<int>(width), [&](int x) { target[row * width + x] = old_row[x]; });
      });
}

struct Crop : TakesAnyVoxels<> {
  Input<Slab> in{this, "slices"};
  Output<Slab> out{this, "slices"};
  Triple first{this, "first",
               "The indices of the first voxel that is kept, from 0; by default 0,0,0"};
  Triple last{this, "last",
              "The indices of the last voxel that is kept; by default the volume's last"};

  double cpu_seconds(Workloads work) const override { return 0.3e-9 * work[0].elements; }

  /// Returns the box's layout, and sets `corner` to the indices of its first voxel.
  SharedLayout layout_of_box(const VolumeLayout& old, std::array<std::size_t, 3>& corner) const {
    const auto layout = std::make_shared<VolumeLayout>(for_new_grid(old));
    for (int axis = 0; axis < 3; ++axis) {
      const auto end = static_cast<double>(old.shape[axis]);
      const double low = (*first).value_or(Vector())[axis];
      const double high = (*last).value_or(Vector{end - 1, end - 1, end - 1})[axis];
      if (!(0 <= low && low <= high && high < end) || low != std::floor(low) ||
          high != std::floor(high)) {
        std::ostringstream message;
        message << "along "
                << "xyz"[axis] << " the box goes from " << low << " to " << high
                << ", and must go upwards between whole numbers from 0 to " << end - 1;
        throw Error(message.str());
      }
      corner[axis] = static_cast<std::size_t>(low);
      layout->shape[axis] = static_cast<std::size_t>(high - low + 1);
      for (int i = 0; i < 3; ++i) layout->origin[i] += low * old.spacing[axis] * old.axes[axis][i];
    }
    return layout;
  }

  void process(Context& context) const override {
    const Slab& slab = context.get(in);
    std::array<std::size_t, 3> corner{};
    const SharedLayout layout = layout_of_box(*slab.layout, corner);
    const std::size_t z = slab.first % slab.layout->depth();
    const std::size_t from = max(z, corner[2]);
    const std::size_t end = min(z + slab.count, corner[2] + layout->depth());
    if (from >= end) return;
    auto part = context.allocate<Slab>(end - from, layout, layout->width(), slab.voxel_type);
    part.first = slab.first / slab.layout->depth() * layout->depth() + from - corner[2];
    visit(slab.voxel_type.scalar, [&](auto zero) {
      copy_box<decltype(zero)>(context, slab, {corner[0], corner[1], from - z}, part);
    });
    context.put(out, std::move(part));
  }
};

}  // namespace

HEADRACE_PLUGIN(volume, registry) { registry.add<Crop>("crop", "Cut a box out of a volume"); }

}  // namespace headrace::volume
