// Affine maps between voxel indices and positions in space.
#pragma once

#include <array>
#include <cmath>
#include <headrace/volume/layout.hpp>

namespace headrace::volume {

/// Maps (x, y, z) to offset + x * steps[0] + y * steps[1] + z * steps[2].
struct Affine {
  /// Returns the map from a volume's voxel indices to millimetres.
  static Affine of(const VolumeLayout& layout) {
    Affine map;
    for (int i = 0; i < 3; ++i) {
      map.offset[i] = layout.origin[i] * layout.unit_in_mm;
      for (int axis = 0; axis < 3; ++axis) {
        map.steps[axis][i] = layout.axes[axis][i] * layout.spacing[axis] * layout.unit_in_mm;
      }
    }
    return map;
  }

  HEADRACE_ANYWHERE Vector operator()(double x, double y, double z) const {
    Vector point{};
    for (int i = 0; i < 3; ++i) {
      point[i] = offset[i] + y * steps[1][i] + z * steps[2][i] + x * steps[0][i];
    }
    return point;
  }

  double determinant() const { return determinant_of(steps); }

  /// Returns the map that applies `other`, and then undoes this one.
  Affine inverse_after(const Affine& other) const {
    // This is Cramer's rule.
    const auto solve = [&](const Vector& vector) {
      Vector solution{};
      for (int axis = 0; axis < 3; ++axis) {
        std::array<Vector, 3> replaced = steps;
        replaced[axis] = vector;
        solution[axis] = determinant_of(replaced) / determinant();
      }
      return solution;
    };
    Vector shift{};
    for (int i = 0; i < 3; ++i) shift[i] = other.offset[i] - offset[i];
    return {solve(shift), {solve(other.steps[0]), solve(other.steps[1]), solve(other.steps[2])}};
  }

  static double determinant_of(const std::array<Vector, 3>& columns) {
    const auto& [a, b, c] = columns;
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
  }

  Vector offset{};
  std::array<Vector, 3> steps{};
};

}  // namespace headrace::volume
