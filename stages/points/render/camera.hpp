// Defines a camera with up to six 90° pinhole views from one eye.
#pragma once

#include <cmath>
#include <headrace/parallel.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/points/views.hpp>
#include <headrace/vector_math.hpp>

#include "points/render/screen.hpp"
#include "points/rotation.hpp"

namespace headrace::points {

struct FaceCoordinates {
  double ahead;
  double right;
  double up;
};

/// Converts a direction in the camera's frame (x ahead, y left, z up) to that of one of the six
/// faces.
constexpr FaceCoordinates seen_from(int face, const Vector& v) {
  switch (face) {
    case 0: return {v[0], -v[1], v[2]};
    case 1: return {v[1], v[0], v[2]};
    case 2: return {-v[0], v[1], v[2]};
    case 3: return {-v[1], -v[0], v[2]};
    case 4: return {v[2], -v[1], -v[0]};
    default: return {-v[2], -v[1], v[0]};
  }
}

struct Camera : Screen {
  /// With one face, the camera looks only ahead.
  Camera(const Pose& pose, int size, int its_faces = Views::faces)
      : Screen{size, size, its_faces}, eye(pose.eye), axes(axes_of_angles(pose.rotation)) {}

  constexpr Vector turned(const Vector& v) const {
    Vector result{};
    for (int axis = 0; axis < 3; ++axis) {
      result[axis] = v[0] * axes[axis][0] + v[1] * axes[axis][1] + v[2] * axes[axis][2];
    }
    return result;
  }
  constexpr Vector local(const Vector& point) const {
    return turned({point[0] - eye[0], point[1] - eye[1], point[2] - eye[2]});
  }
  constexpr double column_of(const FaceCoordinates& at) const {
    return width / 2.0 * (1 + at.right / at.ahead);
  }
  constexpr double row_of(const FaceCoordinates& at) const {
    return width / 2.0 * (1 - at.up / at.ahead);
  }
  HEADRACE_ANYWHERE static float range_of(const Vector& v) { return static_cast<float>(norm(v)); }

  /// Returns the splat of a point that was drawn on a face, without its spacing.
  HEADRACE_ANYWHERE Splat splat_of(const Vector& point, int face) const {
    const Vector v = local(point);
    const FaceCoordinates at = seen_from(face, v);
    return {static_cast<float>(column_of(at)), static_cast<float>(row_of(at)), range_of(v), 0};
  }

  /// Draws a point into the depth buffer of each face that sees it.
  HEADRACE_ANYWHERE void draw(const Vector& point, std::uint32_t index,
                              std::span<std::uint64_t> nearest) const {
    const Vector v = local(point);
    const std::uint64_t entry = depth_entry(range_of(v), index);
    const double widest = 1 + 2.0 * border / width;
    for (int face = 0; face < Views::faces && face < faces; ++face) {
      const FaceCoordinates at = seen_from(face, v);
      if (!(at.ahead > 0 && fabs(at.right) <= widest * at.ahead &&
            fabs(at.up) <= widest * at.ahead)) {
        continue;
      }
      const auto column = static_cast<int>(floor(column_of(at)));
      const auto row = static_cast<int>(floor(row_of(at)));
      if (headrace::min(column, row) < -border || headrace::max(column, row) >= width + border) {
        continue;
      }
      atomic_min(nearest[pixel(face, column, row)], entry);
    }
  }

  Vector eye;
  std::array<Vector, 3> axes;
};

}  // namespace headrace::points
