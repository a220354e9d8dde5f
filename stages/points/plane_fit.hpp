// Fits a plane to points by the eigenvectors of their scatter matrix, on either device.
#pragma once

#include <array>
#include <cmath>
#include <headrace/points/layout.hpp>
#include <headrace/points/search.hpp>
#include <headrace/vector_math.hpp>
#include <span>

namespace headrace::points {

using Matrix = std::array<Vector, 3>;

/// Adds up the moments of points. Give it offsets from a place nearby, so that large coordinates
/// lose no precision. `mean` and `matrix` need at least one point.
struct Scatter {
  HEADRACE_ANYWHERE void add(const Vector& offset, double weight = 1) {
    for (int a = 0; a < 3; ++a) {
      sums[a] += weight * offset[a];
      for (int b = 0; b <= a; ++b) products[a][b] += weight * offset[a] * offset[b];
    }
    count += weight;
  }

  HEADRACE_ANYWHERE Vector mean() const {
    return {sums[0] / count, sums[1] / count, sums[2] / count};
  }

  /// Returns the scatter matrix about the mean, which is the covariance times `count`.
  HEADRACE_ANYWHERE Matrix matrix() const {
    Matrix scatter{};
    for (int a = 0; a < 3; ++a) {
      for (int b = 0; b <= a; ++b) {
        scatter[a][b] = scatter[b][a] = products[a][b] - sums[a] * sums[b] / count;
      }
    }
    return scatter;
  }

  double count = 0;  ///< This is the sum of the weights.
  Vector sums{};
  Matrix products{};  ///< Only the lower triangle is used.
};

/// Returns the scatter of the point `own` and its neighbours, as offsets from `own`.
HEADRACE_ANYWHERE inline Scatter scatter_around(const Vector& own, const Vector* points,
                                                std::span<const Neighbour> neighbours) {
  Scatter scatter{.count = 1};
  for (const Neighbour& neighbour : neighbours) {
    if (!neighbour.exists()) break;
    scatter.add(offset_between(own, points[neighbour.row]));
  }
  return scatter;
}

/// Holds the eigenvalues of a symmetric matrix in ascending order, each with its unit eigenvector.
struct Eigenvectors {
  Vector values;
  Matrix vectors;
};

/// Diagonalises a symmetric matrix, and puts z first in a tie. Jacobi rotations need no operation
/// that the two devices round differently.
HEADRACE_ANYWHERE inline Eigenvectors eigenvectors_of(Matrix m) {
  constexpr int sweeps = 5;  // Convergence is quadratic, so these reach full precision.
  Matrix vectors = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  for (int turn = 0; turn < 3 * sweeps; ++turn) {
    const int p = turn % 3;
    const int q = (turn + 1) % 3;
    if (m[p][q] == 0) continue;
    const double ratio = (m[q][q] - m[p][p]) / (2 * m[p][q]);
    const double tangent = (ratio < 0 ? -1 : 1) / (fabs(ratio) + sqrt(ratio * ratio + 1));
    const double cosine = 1 / sqrt(tangent * tangent + 1);
    const auto rotate = [&](double& a, double& b) {
      const double old = a;
      a = cosine * (old - tangent * b);
      b = cosine * (b + tangent * old);
    };
    for (int i = 0; i < 3; ++i) rotate(m[i][p], m[i][q]);
    for (int i = 0; i < 3; ++i) rotate(m[p][i], m[q][i]);
    for (int i = 0; i < 3; ++i) rotate(vectors[p][i], vectors[q][i]);
  }
  const int other = m[0][0] < m[1][1] ? 0 : 1;
  const int least = m[other][other] < m[2][2] ? other : 2;
  const int next = (least + 1) % 3;
  const int last = (least + 2) % 3;
  const int middle = m[next][next] < m[last][last] ? next : last;
  const int most = next + last - middle;
  return {{m[least][least], m[middle][middle], m[most][most]},
          {vectors[least], vectors[middle], vectors[most]}};
}

/// Describes the plane that fits some points best, by least squares.
struct PlaneFit {
  /// Returns the plane's unit normal, which may face either way.
  HEADRACE_ANYWHERE const Vector& normal() const { return axes[0]; }

  Vector centre;     ///< This is the points' mean, as an offset from the origin of the `Scatter`.
  Matrix axes;       ///< These are the normal, and then the plane's short and long directions.
  Vector variances;  ///< These are the points' variances along the axes, in ascending order.
};

HEADRACE_ANYWHERE inline PlaneFit fit_plane(const Scatter& scatter) {
  const Eigenvectors eigen = eigenvectors_of(scatter.matrix());
  PlaneFit plane{scatter.mean(), eigen.vectors, {}};
  for (int axis = 0; axis < 3; ++axis) {
    plane.variances[axis] = headrace::max(eigen.values[axis], 0.0) / scatter.count;
  }
  return plane;
}

}  // namespace headrace::points
