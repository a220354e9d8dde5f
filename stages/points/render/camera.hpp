// Six 90° pinhole cameras at one eye, each with a border beyond its picture.
#pragma once

#include <bit>
#include <cmath>
#include <headrace/parallel.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/points/views.hpp>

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

struct Camera {
  /// This many pixels around each picture let a surface hide points right up to the picture's edge.
  static constexpr int border = 8;

  Camera(const Pose& pose, int its_size)
      : eye(pose.eye), axes(axes_of_angles(pose.rotation)), size(its_size) {}

  constexpr int side() const { return size + 2 * border; }
  constexpr std::size_t pixels() const { return std::size_t{Views::faces} * side() * side(); }
  constexpr std::size_t pixel(int face, int column, int row) const {
    return (std::size_t{1} * face * side() + row + border) * side() + column + border;
  }
  constexpr int face_of(std::size_t pixel) const {
    return static_cast<int>(pixel / (std::size_t{1} * side() * side()));
  }

  constexpr Vector local(const Vector& point) const {
    const Vector v{point[0] - eye[0], point[1] - eye[1], point[2] - eye[2]};
    Vector turned{};
    for (int axis = 0; axis < 3; ++axis) {
      turned[axis] = v[0] * axes[axis][0] + v[1] * axes[axis][1] + v[2] * axes[axis][2];
    }
    return turned;
  }
  constexpr double column_of(const FaceCoordinates& at) const {
    return size / 2.0 * (1 + at.right / at.ahead);
  }
  constexpr double row_of(const FaceCoordinates& at) const {
    return size / 2.0 * (1 - at.up / at.ahead);
  }
  HEADRACE_ANYWHERE static float range_of(const Vector& v) {
    return static_cast<float>(sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]));
  }

  /// Draws a point into the depth buffer of each face that sees it. An entry is the range above the
  /// index, so the minimum is the nearest point, and of equally near ones the first.
  HEADRACE_ANYWHERE void draw(const Vector& point, std::uint32_t index,
                              std::span<std::uint64_t> nearest) const {
    const Vector v = local(point);
    const std::uint64_t entry =
        std::uint64_t{std::bit_cast<std::uint32_t>(range_of(v))} << 32U | index;
    const double widest = 1 + 2.0 * border / size;
    for (int face = 0; face < Views::faces; ++face) {
      const FaceCoordinates at = seen_from(face, v);
      if (!(at.ahead > 0 && fabs(at.right) <= widest * at.ahead &&
            fabs(at.up) <= widest * at.ahead)) {
        continue;
      }
      const auto column = static_cast<int>(floor(column_of(at)));
      const auto row = static_cast<int>(floor(row_of(at)));
      if (headrace::min(column, row) < -border || headrace::max(column, row) >= size + border) {
        continue;
      }
      atomic_min(nearest[pixel(face, column, row)], entry);
    }
  }

  Vector eye;
  std::array<Vector, 3> axes;
  int size;
};

inline constexpr std::uint64_t nothing_drawn = ~std::uint64_t{0};

}  // namespace headrace::points
