// Gives the pose arithmetic of registration. Every pose here turns about the origin.
#pragma once

#include <headrace/point_reader.hpp>
#include <numbers>

#include "points/plane_fit.hpp"
#include "points/quantile.hpp"
#include "points/rigid_transform.hpp"

namespace headrace::points::registration {

inline constexpr double degree = std::numbers::pi / 180;

HEADRACE_ANYWHERE inline double squared(double value) { return value * value; }

/// Returns `a` or its opposite, whichever points towards the same side as `side`.
HEADRACE_ANYWHERE inline Vector facing(const Vector& a, const Vector& side) {
  return dot(a, side) < 0 ? scaled(a, -1) : a;
}

inline double distance_to_nearest(const Vector& point, std::span<const Vector> others) {
  double least = HUGE_VAL;
  for (const Vector& other : others) least = min(least, norm(offset_between(point, other)));
  return least;
}

/// Returns the pose that applies `first` and then `second`.
inline RigidTransform composed(const RigidTransform& first, const RigidTransform& second) {
  return {.axes = {second.rotated(first.axes[0]), second.rotated(first.axes[1]),
                   second.rotated(first.axes[2])},
          .shift = second.moved(first.shift)};
}

inline RigidTransform inverted(const RigidTransform& pose) {
  RigidTransform back;
  for (int cell = 0; cell < 9; ++cell) {
    back.axes[cell / 3][cell % 3] = pose.axes[cell % 3][cell / 3];
  }
  back.shift = scaled(back.rotated(pose.shift), -1);
  return back;
}

/// Returns the shortest turn that takes `up`, a unit vector, to the z axis.
inline RigidTransform levelling(const Vector& up) {
  return {.axes = axes_of_quaternion(1 + up[2], up[1], -up[0], 0)};
}

/// Returns the angle in radians between the rotations of two poses.
inline double angle_between(const RigidTransform& a, const RigidTransform& b) {
  const double trace =
      dot(a.axes[0], b.axes[0]) + dot(a.axes[1], b.axes[1]) + dot(a.axes[2], b.axes[2]);
  return std::acos(clamp((trace - 1) / 2, -1.0, 1.0));
}

/// Returns how far apart two poses put the origin, which is the middle of the scan.
inline double shift_between(const RigidTransform& a, const RigidTransform& b) {
  return norm(offset_between(a.shift, b.shift));
}

}  // namespace headrace::points::registration
