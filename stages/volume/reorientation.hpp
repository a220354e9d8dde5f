// Finds how to flip and permute a volume's axes, so that it lies on another volume's grid.
#pragma once

#include <algorithm>
#include <cmath>
#include <headrace/vector_math.hpp>
#include <headrace/volume/layout.hpp>

#include "volume/derived_layout.hpp"
#include "volume/formats/axis_order.hpp"

namespace headrace::volume {

/// Returns the order in which the axes of `own` come nearest to those of `model`. It is their
/// present order if either volume has no position, or no order stands out.
inline AxisOrder order_like(const VolumeLayout& own, const VolumeLayout& model) {
  if (!own.has_place || !model.has_place) return {};
  AxisOrder order;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto cosine = [&](std::size_t stored) { return dot(own.axes[stored], model.axes[axis]); };
    order.stored[axis] =
        std::ranges::max({0, 1, 2}, {}, [&](int i) { return std::abs(cosine(i)); });
    order.is_flipped[axis] = cosine(order.stored[axis]) < 0;
  }
  return std::ranges::is_permutation(order.stored, AxisOrder().stored) ? order : AxisOrder();
}

/// Returns the layout in which each voxel keeps its place once the axes are in `order`.
inline VolumeLayout reoriented(const VolumeLayout& own, const AxisOrder& order) {
  if (order == AxisOrder()) return own;
  VolumeLayout layout = for_new_grid(own);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::size_t stored = order.stored[axis];
    layout.shape[axis] = own.shape[stored];
    layout.spacing[axis] = own.spacing[stored];
    layout.axes[axis] = own.axes[stored];
    if (!order.is_flipped[axis]) continue;
    const double length = static_cast<double>(own.shape[stored] - 1) * own.spacing[stored];
    for (std::size_t i = 0; i < 3; ++i) {
      layout.origin[i] += length * own.axes[stored][i];
      layout.axes[axis][i] = 0 - own.axes[stored][i];
    }
  }
  return layout;
}

}  // namespace headrace::volume
