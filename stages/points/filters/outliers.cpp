// Removes the points that lie apart from the others, or marks them as noise. The default rule
// follows the local density, and `deviations` or `radius` selects a rule of PDAL's filters.outlier.
// Points that are already withheld or noise take no part in the judging.
//   clean: {use: points.outliers, from: cloud, with: {k: 8}}
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/crs.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/layout.hpp>
#include <headrace/points/search.hpp>
#include <headrace/points/usable.hpp>
#include <headrace/wording.hpp>

#include "points/filters/local_outliers.hpp"
#include "points/ordered_sum.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

/// Returns each point's mean distance from its k nearest neighbours. It is infinite if fewer than k
/// lie within the radius, and NaN for a point that is not usable.
std::span<double> mean_distances(Context& context, const KnnRequest& request) {
  const auto means = filled<double>(context, request.data.count, NAN);
  knn_search(context, request, [&](const KnnResults results) {
    double* to = means.data();
    const auto average = [=] HEADRACE_ANYWHERE(std::size_t i) {
      double sum = 0;
      for (const Neighbour& neighbour : results.neighbours_of(i)) sum += neighbour.distance;
      to[results.rows[i]] = sum / static_cast<double>(results.k);
    };
    for_each(context, results.rows.size(), average, 4096);
  });
  return means;
}

/// Sums the values minus `centre`, or the squares of those differences. NaN is left out. Both
/// devices add in the same order.
double sum_of(Context& context, std::span<const double> values, double centre, bool squares) {
  const auto term = [=] HEADRACE_ANYWHERE(std::size_t i) -> std::array<double, 1> {
    const double difference = std::isnan(values[i]) ? 0 : values[i] - centre;
    return {squares ? difference * difference : difference};
  };
  return ordered_sum<1>(context, values.size(), term)[0];
}

struct IsInlier {
  HEADRACE_ANYWHERE bool operator()(std::size_t row) const { return scores[row] <= most; }

  std::span<const double> scores;  ///< These are NaN for the points that are not usable.
  double most;
};

/// Reports what has happened to the input's own points, which excludes a tile's margin.
void report(Context& context, const PointCloud& cloud, IsInlier is_inlier, bool removes) {
  const UsablePoints is_usable(cloud);
  const auto term = [=] HEADRACE_ANYWHERE(std::size_t row) -> std::array<double, 2> {
    if (is_inlier(row)) return {};
    return {is_usable(row) ? 1.0 : 0.0, is_usable(row) ? 0.0 : 1.0};
  };
  const auto sums = ordered_sum<2>(context, cloud.own_count(), term);
  const auto outliers = static_cast<std::size_t>(sums[0]);
  const auto noise = static_cast<std::size_t>(sums[1]);
  context.record("outliers", sums[0],
                 counted(outliers, "outlier") + (removes ? " removed" : " classified"));
  if (!removes) return;
  if (noise > 0) {
    context.warn("removed_noise",
                 "points that were already withheld or classed as noise were removed too; --set "
                 "outliers=classify keeps every point",
                 noise);
  }
  if (outliers + noise == cloud.own_count()) {
    context.warn("no_points",
                 outliers == 0 ? "all points are noise or withheld"
                               : "every point is an outlier by these settings",
                 1);
  }
}

PointCloud classified(Context& context, const PointCloud& cloud, IsInlier is_inlier) {
  constexpr double low_noise = 7;  // This is LAS's class for low noise.
  PointCloud marked =
      with_attributes(context, cloud, {"classification"}, Scalar::uint8, IfTypeDiffers::keep);
  const AttributeWriter classification(marked, "classification");
  const UsablePoints is_usable(cloud);
  for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    if (!is_inlier(row) && is_usable(row)) classification.set(row, low_noise);
  });
  return marked;
}

struct Outliers : Stage {
  Input<PointCloud> in{this, "cloud"};
  Output<PointCloud> out{this, "cloud"};
  Option<int> k{this, "k", 8, "How many neighbours a point is judged by",
                between(1, most_neighbours)};
  OptionalNumber deviations{
      this, "deviations",
      "If this is set, an outlier is instead a point whose mean distance to its neighbours is this "
      "many standard deviations above the cloud's mean",
      at_least(0)};
  Option<double> radius{
      this, "radius", 0,
      "If not 0, an outlier is instead a point with fewer than k others nearer than this",
      at_least(0)};
  Option<std::string> action{this, "action", "remove",
                             "What is done with outliers; classify gives them LAS's class 7",
                             one_of({"remove", "classify"})};

  std::optional<std::vector<std::string>> attributes_read() const override {
    return points::usability_attributes();
  }

  double cpu_seconds(Workloads work) const override { return (200e-9 + 45e-9 * k) * work[0].rows; }

  double reach(double resolution, double /*metre*/) const override {
    return radius > 0 ? *radius : local_outlier_reach(k) * resolution;
  }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    require_linear_units(context, cloud);
    if (cloud.count == 0) return context.put(out, cloud);
    const MeasuredPositions measured = measured_positions(context, cloud);
    const IsInlier is_inlier = judge(context, measured);
    const bool removes = *action == "remove";
    report(context, cloud, is_inlier, removes);
    context.put(out, removes ? filter_points(context, cloud, is_inlier)
                             : classified(context, cloud, is_inlier));
  }

  IsInlier judge(Context& context, const MeasuredPositions& cloud) const {
    if (radius > 0) return by_radius(context, cloud);
    if (!*deviations) return {mark_local_outliers(context, cloud, k), 0};
    if (context.work_item().tile) {
      context.warn("tile_statistics",
                   "deviations compares each point with the mean of its own tile, so tiles are "
                   "cleaned unequally; leave it out, or set radius",
                   1);
    }
    return by_statistics(context, cloud);
  }

  IsInlier by_radius(Context& context, const MeasuredPositions& cloud) const {
    return {
        mean_distances(
            context, {.data = cloud, .k = k, .squared_radius = std::nextafter(radius * radius, 0)}),
        std::numeric_limits<double>::max()};
  }

  IsInlier by_statistics(Context& context, const MeasuredPositions& cloud) const {
    // A lone point has no neighbour, so its mean is infinite, and it is no outlier.
    if (cloud.usable <= 1) return {mean_distances(context, {.data = cloud}), HUGE_VAL};
    const auto count = static_cast<double>(cloud.usable);
    const auto means = mean_distances(
        context, {.data = cloud, .k = static_cast<int>(min<std::size_t>(k, cloud.usable - 1))});
    const double mean = sum_of(context, means, 0, false) / count;
    if (!std::isfinite(mean)) throw Error("some points lie too far from the others to be measured");
    // If the mean distances differ only by rounding, no point is an outlier.
    const double spread =
        **deviations * std::sqrt(sum_of(context, means, mean, true) / (count - 1));
    return {means, mean + max(spread, 1e-12 * mean)};
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<Outliers>("outliers", "Remove or mark the points that lie apart", 3);
}
