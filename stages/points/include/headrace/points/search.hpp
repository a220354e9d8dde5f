// Finding each point's nearest others.
#pragma once

#include <functional>
#include <headrace/context.hpp>
#include <headrace/points/cloud.hpp>
#include <optional>

namespace headrace {

struct HEADRACE_API NearestPoints : Table {
  static constexpr DataType type{"nearest points",
                                 "Each row's neighbours, nearest first; -1 and infinity for none",
                                 Weight::bulky, &Table::type, built_in};

  explicit NearestPoints(std::size_t k = 1)
      : Table("point", {{"index", Scalar::int64, k}, {"distance", Scalar::float64, k}}) {}

  auto indices() { return view<std::int64_t>(0); }
  auto indices() const { return view<std::int64_t>(0); }
  auto distances() { return view<double>(1); }
  auto distances() const { return view<double>(1); }
};

}  // namespace headrace

namespace headrace::points {

/// The rows of `Coordinates`, or a cloud's positions, on the stage's device.
struct PointSet {
  PointSet(std::span<const double> its_values, int its_dimensions)
      : values(its_values.data()),
        count(its_values.size() / its_dimensions),
        dimensions(its_dimensions) {}
  PointSet(const Coordinates& table) : PointSet(table.values(), table.dimensions) {}
  PointSet(const PointCloud& cloud) : PointSet(cloud.buffers.at(1).as<double>(), 3) {}

  /// What a tree over them takes, at the peak of sorting.
  std::size_t tree_bytes() const { return count * (dimensions <= 3 ? 72 : 128); }

  const double* values;
  std::size_t count;
  int dimensions;
};

/// The greatest number whose square root is at most `distance`.
inline double squared_limit(double distance) {
  double squared = min(distance * distance * (1 + 0x1p-50), std::numeric_limits<double>::max());
  while (std::sqrt(squared) > distance) squared = std::nextafter(squared, 0);
  return squared;
}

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

struct Shifting {
  int shifts;
  int window;  ///< Data points on either side of a query.
  int orders;  ///< Of the axes; at most the factorial of the dimensions.
};

inline namespace HEADRACE_PASS {

HEADRACE_API void find_exactly(Context& context, const Question& question, const TakeAnswers& take);

/// Li and others, 2012. It may miss a neighbour, but every distance that it gives is true.
HEADRACE_API void find_by_shifting(Context& context, const Question& question, Shifting shifting,
                                   const TakeAnswers& take);

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
