// Sets up and solves the normal equations of a fit with six unknowns, such as a pose.
#pragma once

#include <algorithm>

#include "points/registration/geometry.hpp"

namespace headrace::points::registration {

/// Holds three unknowns of rotation, and then three of shift.
using Twist = std::array<double, 6>;

/// Returns about how far a step moves the points.
inline double length_of(const Twist& step) {
  return norm({step[0], step[1], step[2]}) + norm({step[3], step[4], step[5]});
}

/// Rotations are about `centre`, and are measured as arcs at `radius`, so all unknowns are lengths.
struct Pivot {
  /// Returns how each unknown changes a point's distance from a plane with this normal.
  HEADRACE_ANYWHERE Twist gradient(const Vector& point, const Vector& normal) const {
    const Vector turn = scaled(cross_product(offset_between(centre, point), normal), 1 / radius);
    return {turn[0], turn[1], turn[2], normal[0], normal[1], normal[2]};
  }

  RigidTransform pose_of(const Twist& step) const {
    const RigidTransform turn{axes_of_quaternion(2 * radius, step[0], step[1], step[2]),
                              centre,
                              {step[3], step[4], step[5]}};
    return {.axes = turn.axes, .shift = turn.moved({})};
  }

  Vector centre{};
  double radius = 1;
};

struct NormalEquations {
  /// The sums are the matrix's lower triangle, row by row, and then the right-hand side.
  static constexpr std::size_t matrix_terms = 21;
  static constexpr std::size_t terms = matrix_terms + 6;

  HEADRACE_ANYWHERE void add(const Twist& gradient, double residual, double weight) {
    for (int row = 0, term = 0; row < 6; ++row) {
      const double weighted = weight * gradient[row];
      for (int column = 0; column <= row; ++column) sums[term++] += weighted * gradient[column];
      sums[matrix_terms + row] -= weighted * residual;
    }
  }

  /// Adds to the matrix what two measurements of one gradient share. Their noise averages out,
  /// whereas the square of one would make a noisy plane seem to hold a pose in every direction.
  HEADRACE_ANYWHERE void add_shared(const Twist& a, const Twist& b) {
    for (int row = 0, term = 0; row < 6; ++row) {
      for (int column = 0; column <= row; ++column) {
        sums[term++] += (a[row] * b[column] + b[row] * a[column]) / 2;
      }
    }
  }

  HEADRACE_ANYWHERE Twist right_side() const {
    Twist right{};
    for (int row = 0; row < 6; ++row) right[row] = sums[matrix_terms + row];
    return right;
  }

  /// Returns the step that minimises the residuals. It is 0 along a direction that nothing fixes.
  Twist solve() const;
  /// Returns the diagonal of the matrix's inverse.
  Twist variances() const;
  /// Returns how many eigenvalues of the matrix are below `least`.
  int directions_below(double least) const;

  std::array<double, terms> sums{};
};

/// Returns the largest share, to a hundredth, that the matrix of `part` has of the sum of both
/// matrices in any direction. `added` is on the diagonal of `rest`.
double largest_share(const NormalEquations& part, const NormalEquations& rest, double added);

/// Factors the matrix, with `added` on its diagonal, as L D L^T.
class Factors {
 public:
  HEADRACE_ANYWHERE Factors(const NormalEquations& equations, double added) {
    for (int row = 0, term = 0; row < 6; ++row) {
      for (int column = 0; column <= row; ++column) {
        double rest = equations.sums[term++] + (row == column ? added : 0);
        for (int k = 0; k < column; ++k) rest -= lower_[row][k] * lower_[column][k] * diagonal_[k];
        if (column < row) lower_[row][column] = rest / diagonal_[column];
        if (column == row) diagonal_[row] = rest;
      }
    }
  }

  HEADRACE_ANYWHERE Twist solve(Twist values) const {
    for (int row = 0; row < 6; ++row) {
      for (int k = 0; k < row; ++k) values[row] -= lower_[row][k] * values[k];
    }
    for (int row = 5; row >= 0; --row) {
      values[row] /= diagonal_[row];
      for (int k = row + 1; k < 6; ++k) values[row] -= lower_[k][row] * values[k];
    }
    return values;
  }

  /// By Sylvester's law of inertia, D has as many positive entries as the matrix has eigenvalues.
  int positive_eigenvalues() const {
    return static_cast<int>(
        std::ranges::count_if(diagonal_, [](double value) { return value > 0; }));
  }

 private:
  std::array<Twist, 6> lower_{};
  Twist diagonal_{};
};

/// Returns the weight of a residual under Cauchy's loss, which halves it at `scale`.
HEADRACE_ANYWHERE inline double cauchy_weight(double residual, double scale) {
  return 1 / (1 + squared(residual / scale));
}

}  // namespace headrace::points::registration
