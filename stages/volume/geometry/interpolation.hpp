// Computes a slab of a new grid from the slices of an old one. As in ITK, the old volume reaches
// half a voxel past its outer voxels' centres.
#pragma once

#include <cstddef>
#include <headrace/volume/slab.hpp>

#include "volume/geometry/affine.hpp"
#include "volume/voxel_loops.hpp"

namespace headrace::volume {

/// Gives access to those slices of the old volume that the new slab needs.
struct OldSlices {
  const std::byte* const* slices;  ///< This list lies on the stage's device.
  int first;                       ///< This is the index of the list's first slice.
  std::array<int, 3> shape;
  std::size_t pitch;
};

/// Holds the two voxels on either side of a position along one axis.
struct AxisSample {
  HEADRACE_ANYWHERE AxisSample(double position, int size)
      : is_inside(position >= -0.5 && position < size - 0.5) {
    const double clamped = is_inside ? clamp<double>(position, 0, size - 1) : 0;
    low = static_cast<int>(clamped);
    weight = clamped - low;
    // A neighbour with no weight is not read, so that it cannot pass on a NaN.
    high = weight > 0 ? low + 1 : low;
  }

  HEADRACE_ANYWHERE int nearest() const { return weight < 0.5 ? low : high; }

  bool is_inside;
  int low;
  int high;
  double weight;  ///< This is the share of `high`.
};

template <class T>
struct NearestVoxel {
  using Result = T;

  HEADRACE_ANYWHERE T operator()(const OldSlices& old, const AxisSample& x, const AxisSample& y,
                                 const AxisSample& z) const {
    const auto* slice = reinterpret_cast<const T*>(old.slices[z.nearest() - old.first]);
    return slice[y.nearest() * old.pitch + x.nearest()];
  }
};

template <class T, class Real>
struct Trilinear {
  using Result = Real;

  HEADRACE_ANYWHERE static Real mix(Real low, Real high, const AxisSample& at) {
    const auto weight = static_cast<Real>(at.weight);
    if constexpr (std::is_integral_v<T>) {
      return low + weight * (high - low);
    } else {
      // This form keeps an infinite voxel from becoming NaN.
      return low == high ? low : (1 - weight) * low + weight * high;
    }
  }

  HEADRACE_ANYWHERE Real operator()(const OldSlices& old, const AxisSample& x, const AxisSample& y,
                                    const AxisSample& z) const {
    const auto in_row = [&](const T* row) {
      return mix(static_cast<Real>(row[x.low]), static_cast<Real>(row[x.high]), x);
    };
    const auto in_slice = [&](int index) {
      const auto* slice = reinterpret_cast<const T*>(old.slices[index - old.first]);
      return mix(in_row(slice + y.low * old.pitch), in_row(slice + y.high * old.pitch), y);
    };
    return mix(in_slice(z.low), in_slice(z.high), z);
  }
};

/// Serves the GPU where the two grids' axes are parallel. A thread fills a column of voxels along
/// z, so it places itself along x and y only once.
template <class Interpolate>
void interpolate_columns(Context& context, const OldSlices old, const Affine old_index,
                         Interpolate interpolate, typename Interpolate::Result outside, Slab& to) {
  constexpr std::size_t column_length = 16;
  const std::size_t first = to.first % to.layout->depth();
  Buffer table = context.buffer<AxisSample>(to.count);
  const auto depths = table.as<AxisSample>();
  for_each(context, depths.size(), [=] HEADRACE_ANYWHERE(std::size_t z) {
    depths[z] = AxisSample(old_index(0, 0, static_cast<double>(first + z))[2], old.shape[2]);
  });
  auto* voxels = to.numbers<typename Interpolate::Result>().data();
  const auto width = static_cast<std::uint32_t>(to.layout->width());
  const std::size_t plane = to.slice_size();
  const auto fill_column = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const auto place = static_cast<std::uint32_t>(i % plane);
    const std::uint32_t row = place / width;
    const Vector position = old_index(place % width, row, 0);
    const AxisSample x(position[0], old.shape[0]);
    const AxisSample y(position[1], old.shape[1]);
    const std::size_t front = i / plane * column_length;
    const auto length = static_cast<int>(headrace::min(depths.size() - front, +column_length));
    auto* voxel = voxels + front * plane + place;
    for (int n = 0; n < length; ++n, voxel += plane) {
      const AxisSample z = depths[front + n];
      *voxel = x.is_inside && y.is_inside && z.is_inside ? interpolate(old, x, y, z) : outside;
    }
  };
  for_each(context, plane * divide_up(to.count, column_length), fill_column);
}

inline bool is_diagonal(const Affine& affine) {
  for (int axis = 0; axis < 3; ++axis) {
    if (affine.steps[axis][(axis + 1) % 3] != 0 || affine.steps[axis][(axis + 2) % 3] != 0) {
      return false;
    }
  }
  return true;
}

/// Fills `to` with what `interpolate` gives at each voxel's old indices, or with `outside`.
template <class Interpolate>
void interpolate_slab(Context& context, const OldSlices old, const Affine old_index,
                      Interpolate interpolate, typename Interpolate::Result outside, Slab& to) {
  if constexpr (HEADRACE_ON_CUDA != 0) {
    if (is_diagonal(old_index)) {
      return interpolate_columns(context, old, old_index, interpolate, outside, to);
    }
  }
  auto* voxels = to.numbers<typename Interpolate::Result>().data();
  const auto width = static_cast<int>(to.layout->width());
  const std::size_t height = to.layout->height();
  const std::size_t first = to.first % to.layout->depth();
  const auto fill_row = [=] HEADRACE_ANYWHERE(std::size_t row, Team team) {
    const std::size_t slice = first + row / height;
    const Vector start =
        old_index(0, static_cast<double>(row % height), static_cast<double>(slice));
    const Vector step = old_index.steps[0];
    const auto sample = [&](int axis, int x) {
      return AxisSample(start[axis] + x * step[axis], old.shape[axis]);
    };
    const auto fill_voxel = [&](int i, const AxisSample& y, const AxisSample& z) {
      const AxisSample x = sample(0, i);
      voxels[row * width + i] =
          x.is_inside && y.is_inside && z.is_inside ? interpolate(old, x, y, z) : outside;
    };
    if (step[1] != 0 || step[2] != 0) {
      return team.each(width, [&](int i) { fill_voxel(i, sample(1, i), sample(2, i)); });
    }
    const AxisSample y = sample(1, 0);
    const AxisSample z = sample(2, 0);
    team.each(width, [&](int i) { fill_voxel(i, y, z); });
  };
  for_each_row(context, to.count * height, width, fill_row);
}

}  // namespace headrace::volume
