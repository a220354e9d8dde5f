// Finding each point's nearest others.
#pragma once

#include <functional>
#include <optional>

#include "points/search/point_set.hpp"

namespace headrace::points {

inline constexpr int most_neighbours = 128;

/// As constructed, it stands for none.
struct alignas(16) Neighbour {
  HEADRACE_ANYWHERE bool precedes(const Neighbour& other) const {
    return distance < other.distance || (distance == other.distance && row < other.row);
  }
  HEADRACE_ANYWHERE bool exists() const { return distance < HUGE_VAL; }

  double distance = HUGE_VAL;
  std::uint32_t row = UINT32_MAX;
};

struct Question {
  PointSet data;
  /// Without them each point of the data is a query, and is not its own neighbour.
  std::optional<PointSet> queries;
  int k;
  double most_squared = std::numeric_limits<double>::max();
};

/// The neighbours of some of the queries, on the stage's device. Rows that are no points get none.
struct Answers {
  /// Nearest first, and of equal ones the lower row first.
  HEADRACE_ANYWHERE std::span<Neighbour> of(std::size_t i) const {
    return neighbours.subspan(i * k, k);
  }

  std::span<const std::uint32_t> rows;
  std::span<Neighbour> neighbours;
  std::size_t k;
};

/// Called for one lot of answers after another. It must queue its work before it returns.
using TakeAnswers = std::function<void(const Answers&)>;

void find_exactly(Context& context, const Question& question, const TakeAnswers& take);

struct Shifting {
  int shifts;
  int window;  ///< Data points on either side of a query.
  int orders;  ///< Of the axes; at most the factorial of the dimensions.
};

/// Li and others, 2012. It may miss a neighbour, but every distance that it gives is true.
void find_by_shifting(Context& context, const Question& question, Shifting shifting,
                      const TakeAnswers& take);

}  // namespace headrace::points
