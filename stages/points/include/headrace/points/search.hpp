// Finds k nearest neighbours (kNN) on the stage's device.
#pragma once

#include <cmath>
#include <functional>
#include <headrace/context.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/usable.hpp>
#include <headrace/table.hpp>
#include <limits>
#include <optional>

namespace headrace {

/// Holds k indices and k distances for each query. The distances are not squared.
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

/// A view of points that lie on the stage's device. A `PointCloud` or `Coordinates` converts to it,
/// and must outlive it. Searches skip a row that has a coordinate that is not finite. A cloud gives
/// all its points as the file has them; `measured_positions` leaves out noise and converts heights.
struct PointSet {
  /// Takes `its_dimensions` numbers for each point. A search needs 1 to 8 dimensions.
  PointSet(std::span<const double> its_values, int its_dimensions)
      : values(its_values.data()),
        count(its_dimensions > 0 ? its_values.size() / its_dimensions : 0),
        dimensions(its_dimensions) {}
  PointSet(const Coordinates& table) : PointSet(table.values(), table.dimensions) {}
  PointSet(const PointCloud& cloud)
      : values(reinterpret_cast<const double*>(cloud.positions().data())),
        count(cloud.count),
        dimensions(3) {}
  PointSet(const MeasuredPositions& measured) : PointSet(measured.buffer.as<double>(), 3) {}

  /// Returns the peak memory of a search tree over these points, for `Context::require_memory`.
  std::size_t tree_bytes() const { return count * (dimensions <= 3 ? 72 : 128); }

  const double* values;
  std::size_t count;
  int dimensions;
};

/// Returns the `KnnRequest::squared_radius` that admits exactly the distances up to `radius`, which
/// radius * radius may not do after rounding. Throws an `Error` if `radius` is negative or NaN.
inline double squared_radius_for(double radius) {
  if (!(radius >= 0)) throw Error("the radius of a search must be at least 0");
  double squared = min(radius * radius * (1 + 0x1p-50), std::numeric_limits<double>::max());
  while (std::sqrt(squared) > radius) squared = std::nextafter(squared, 0);
  return squared;
}

/// A search takes a k from 1 up to this number.
inline constexpr int most_neighbours = 128;

/// One neighbour of a query. The default value stands for a neighbour that was not found.
struct alignas(16) Neighbour {
  /// Orders neighbours by distance, and equally distant ones by row.
  HEADRACE_ANYWHERE bool precedes(const Neighbour& other) const {
    return distance < other.distance || (distance == other.distance && row < other.row);
  }
  /// Returns false if the search ran out of points. `row` must not be used then.
  HEADRACE_ANYWHERE bool exists() const { return distance < HUGE_VAL; }

  double distance = HUGE_VAL;      ///< This is the Euclidean distance. It is not squared.
  std::uint32_t row = UINT32_MAX;  ///< This is the neighbour's row in `KnnRequest::data`.
#ifdef __CUDACC__
  std::uint32_t : 32;  // nvcc stores a struct byte by byte if it ends in padding.
#endif
};

/// Says what to search for, as in `{.data = cloud, .k = 8}`.
struct KnnRequest {
  /// The neighbours are taken from these points.
  PointSet data;
  /// Each query gets this many neighbours, from 1 to `most_neighbours`.
  int k = 1;
  /// These points are the queries, and must have the data's dimensions. Without them, each point of
  /// the data is a query, and is not its own neighbour.
  std::optional<PointSet> queries{};
  /// Only points within this squared distance count. It must be finite; see `squared_radius_for`.
  double squared_radius = std::numeric_limits<double>::max();
};

/// The neighbours of one chunk of the queries, on the stage's device. Capture it by value in a
/// `for_each` over `rows.size()`.
struct KnnResults {
  /// Returns the k neighbours of the query in row `rows[i]`, nearest first. Of equally near ones,
  /// the lower row comes first. If fewer than k were found, the last entries have `exists()` false.
  HEADRACE_ANYWHERE std::span<Neighbour> neighbours_of(std::size_t i) const {
    return neighbours.subspan(i * k, k);
  }

  std::span<const std::uint32_t> rows;  ///< These are the queries' rows, in no particular order.
  std::span<Neighbour> neighbours;      ///< There are `k` of them for each of `rows`.
  std::size_t k;
};

/// Receives one chunk of results after another, on the calling thread. It must queue all its work
/// on a chunk before it returns, because the next chunk reuses the memory.
using KnnCallback = std::function<void(const KnnResults&)>;

/// Sets the effort of `approximate_knn_search`. Each number is at least 1, and larger ones miss
/// fewer neighbours.
struct ShiftedSortOptions {
  int shifts = 5;  ///< The points are sorted this many times for each order of the axes.
  int window = 8;  ///< Each sort offers a query this many points on either side. Give at least k.
  int orders = 1;  ///< This many orders of the axes are used, at most the dimensions' factorial.
};

inline namespace HEADRACE_PASS {

/// Finds each query's k nearest points exactly, with the same results on both devices:
///
///   knn_search(context, {.data = cloud, .k = 8}, [&](const KnnResults& results) { ... });
///
/// Each query is in exactly one chunk, except that one whose coordinates are not finite is in none.
/// Throws an `Error` if a member of `request` is out of its range.
HEADRACE_API void knn_search(Context& context, const KnnRequest& request,
                             const KnnCallback& on_results);

/// Finds neighbours by shifted sorting (Li and others, 2012). It may miss a neighbour, but every
/// distance that it gives is true. All queries are in one chunk, where one whose coordinates are
/// not finite has no neighbours. Throws an `Error` if a member of `request` or `options` is out of
/// range.
HEADRACE_API void approximate_knn_search(Context& context, const KnnRequest& request,
                                         ShiftedSortOptions options, const KnnCallback& on_results);

}  // namespace HEADRACE_PASS
}  // namespace headrace::points
