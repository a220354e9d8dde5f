// Refuses a search that is out of range, before it can reach a kernel.
#pragma once

#include <cmath>
#include <headrace/error.hpp>
#include <headrace/points/search.hpp>
#include <string>

namespace headrace::points {

inline void check_request(const KnnRequest& request) {
  if (request.k < 1 || request.k > most_neighbours) {
    throw Error("k is " + std::to_string(request.k) + ", and a search takes 1 to " +
                std::to_string(most_neighbours) + " neighbours");
  }
  const int dimensions = request.data.dimensions;
  if (dimensions < 1 || dimensions > Coordinates::most_dimensions) {
    throw Error("a search takes 1 to 8 dimensions, and the points have " +
                std::to_string(dimensions));
  }
  if (request.queries && request.queries->dimensions != dimensions) {
    throw Error("the points have " + std::to_string(dimensions) + " dimensions, and the queries " +
                std::to_string(request.queries->dimensions));
  }
  // An infinite radius would admit the points at infinity that pad a tree's last leaf.
  if (!(request.squared_radius >= 0 && request.squared_radius < HUGE_VAL)) {
    throw Error("the squared radius of a search must be finite and at least 0");
  }
}

inline void check_options(const ShiftedSortOptions& options, int dimensions) {
  if (options.shifts < 1 || options.window < 1 || options.orders < 1) {
    throw Error("shifts, window and orders must each be at least 1");
  }
  int most_orders = 1;
  for (int factor = 2; factor <= dimensions; ++factor) most_orders *= factor;
  if (options.orders > most_orders) {
    throw Error("orders is " + std::to_string(options.orders) + ", and " +
                std::to_string(dimensions) + " axes have only " + std::to_string(most_orders));
  }
}

}  // namespace headrace::points
