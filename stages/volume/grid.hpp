// Checks that two volumes lie on the same voxel grid.
#pragma once

#include <cmath>
#include <headrace/error.hpp>
#include <headrace/volume/slab.hpp>
#include <sstream>

namespace headrace::volume {

/// Throws unless voxels with the same indices lie at the same position, to a hundredth of a voxel.
/// A spacing or position that either file lacks is taken to agree. The origins may differ by a
/// further `origin_slack` millimetres.
inline void require_same_grid(const VolumeLayout& a, const VolumeLayout& b,
                              double origin_slack = 0) {
  const auto refuse = [&](const char* what, std::size_t count, auto component) {
    std::ostringstream message;
    message << "the volumes differ in " << what;
    for (const VolumeLayout* layout : {&a, &b}) {
      message << (layout == &a ? ": " : " against ");
      for (std::size_t i = 0; i < count; ++i) {
        message << (i > 0 ? ", " : "(") << component(*layout, i);
      }
      message << ")";
    }
    throw Error(message.str());
  };
  if (a.shape != b.shape) {
    refuse("shape", a.has_fourth_axis || b.has_fourth_axis ? 4 : 3,
           [](const VolumeLayout& v, std::size_t i) { return v.shape[i]; });
  }
  if (!a.has_spacing || !b.has_spacing) return;
  const auto spacing = [](const VolumeLayout& v, std::size_t i) {
    return v.spacing[i] * v.unit_in_mm;
  };
  const auto origin = [](const VolumeLayout& v, std::size_t i) {
    return v.origin[i] * v.unit_in_mm;
  };
  const auto axes = [](const VolumeLayout& v, std::size_t i) { return v.axes[i / 3][i % 3]; };
  const auto length = [&](std::size_t axis) { return static_cast<double>(a.shape[axis]); };
  const double tolerance = min(spacing(a, 0), min(spacing(a, 1), spacing(a, 2))) / 100;
  for (std::size_t i = 0; i < 3; ++i) {
    if (std::abs(spacing(a, i) - spacing(b, i)) * length(i) > spacing(a, i) / 100) {
      refuse("spacing, in mm", 3, spacing);
    }
  }
  if (!a.has_place || !b.has_place) return;
  for (std::size_t i = 0; i < 9; ++i) {
    // A quaternion of floats gives a direction to no better than 1e-4.
    const double difference = std::abs(axes(a, i) - axes(b, i));
    if (difference > 1e-4 && difference * length(i / 3) * spacing(a, i / 3) > tolerance) {
      refuse("orientation, in RAS", 9, axes);
    }
  }
  for (std::size_t i = 0; i < 3; ++i) {
    if (std::abs(origin(a, i) - origin(b, i)) >
        tolerance + origin_slack + 2e-7 * std::abs(origin(a, i))) {
      refuse("origin, in mm and RAS", 3, origin);
    }
  }
}

}  // namespace headrace::volume
