#include "points/registration/least_squares.hpp"

#include <algorithm>

namespace headrace::points::registration {
namespace {

/// A little damping makes a singular matrix solvable, and does not change where the steps end.
Factors damped_factors(const NormalEquations& equations) {
  constexpr double damping = 1e-7;
  double trace = 0;
  for (int row = 0; row < 6; ++row) trace += equations.sums[row * (row + 3) / 2];
  return {equations, trace > 0 ? damping * trace : 1};
}

}  // namespace

Twist NormalEquations::solve() const { return damped_factors(*this).solve(right_side()); }

Twist NormalEquations::variances() const {
  const Factors factors = damped_factors(*this);
  Twist diagonal{};
  for (int unknown = 0; unknown < 6; ++unknown) {
    Twist unit{};
    unit[unknown] = 1;
    diagonal[unknown] = factors.solve(unit)[unknown];
  }
  return diagonal;
}

int NormalEquations::directions_below(double least) const {
  return 6 - Factors(*this, -least).positive_eigenvalues();
}

double largest_share(const NormalEquations& part, const NormalEquations& rest, double added) {
  for (int percent = 1; percent < 100; ++percent) {
    const double share = percent / 100.0;
    NormalEquations margin;
    for (std::size_t term = 0; term < NormalEquations::matrix_terms; ++term) {
      margin.sums[term] = share * rest.sums[term] - (1 - share) * part.sums[term];
    }
    if (margin.directions_below(-share * added) == 0) return (percent - 1) / 100.0;
  }
  return 1;
}

}  // namespace headrace::points::registration
