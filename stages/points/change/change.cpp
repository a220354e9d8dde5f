// Gives each point the attributes change and uncertainty, by M3C2: how far its surface has moved
// along the normal since a reference scan. They are NaN for a point without a counterpart.
//   signed: {use: points.change, from: {cloud: cloud, reference: earlier}}
//
// One point in eight is a core point, at which the change is measured. Each other point takes the
// values of the nearest core point, or is measured itself if it is not on that point's surface.
#include <headrace/parallel.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/cloud.hpp>
#include <headrace/points/editing.hpp>
#include <headrace/points/units.hpp>

#include "points/change/epochs.hpp"
#include "points/change/m3c2.hpp"
#include "points/filters/facing.hpp"
#include "points/filters/unmeasured.hpp"
#include "points/search/distinct.hpp"

using namespace headrace;
using namespace headrace::points;

namespace {

/// By default, change is looked for this far up and down, which covers a stockpile or a quarry.
constexpr double most_change_metres = 50;
/// A cylinder of this radius holds enough points of the sparsest airborne scans.
constexpr double widest_metres = 8;
/// A cylinder's radius is this share of the distance to the eighth nearest core point. It then
/// holds about 45 points, which cuts the noise to a sixth.
constexpr int cores_for_radius = 8;
constexpr double radius_share = 0.8;

/// Says on which side of a surface change is positive.
struct PositiveSide {
  HEADRACE_ANYWHERE bool is_along(const Vector& normal, const Vector& point,
                                  std::size_t row) const {
    constexpr double steep = 0.25;       // This is the normal's z on a slope of 75 degrees.
    constexpr double most_range = 1000;  // Within this, the origin is likely to be the scanner.
    if (const Vector* eye = facing.eye_of(row)) {
      const Vector way = offset_between(point, *eye);
      if (is_given || !is_grazing(normal, way)) return dot(normal, way) > 0;
    }
    if (fabs(normal[2]) > steep) return normal[2] > 0;
    const Vector to_origin = offset_between(point, {});
    if (dot(to_origin, to_origin) < most_range * most_range && !is_grazing(normal, to_origin)) {
      return dot(normal, to_origin) > 0;
    }
    // Few walls are parallel to south-south-west, so noise seldom flips the choice.
    return dot(normal, {-0.39, -0.92, 0}) > 0;
  }

  /// At a grazing angle, the noise in a normal would decide.
  HEADRACE_ANYWHERE static bool is_grazing(const Vector& normal, const Vector& way) {
    constexpr double least_cosine = 0.1;
    return fabs(dot(normal, way)) <= least_cosine * sqrt(dot(way, way));
  }

  Facing facing;
  bool is_given;
};

/// The disc around a core point within which other points share its values.
struct CoreDisc {
  HEADRACE_ANYWHERE bool holds(const Vector& offset, double distance) const {
    const double height = dot(offset, {normal[0], normal[1], normal[2]}) - middle;
    return distance <= radius && fabs(height) <= thickness;
  }

  std::array<float, 3> normal;
  float middle;
  float radius;
  float thickness;
};

/// Holds what the kernels need to measure a cloud. The arrays have an element for each row.
struct Survey {
  HEADRACE_ANYWHERE CoreDisc measure(std::uint32_t row, double radius) const {
    CoreSurface surface = surface_around(m3c2.later, points[row], radius);
    Vector& normal = surface.axes[2];
    if (!side.is_along(normal, points[row], row)) {
      normal = {-normal[0], -normal[1], -normal[2]};
      surface.height = -surface.height;
    }
    changes[row] = m3c2.at(points[row], surface, radius);
    const double thickness = surface.is_fitted ? 4 * surface.roughness + radius / 16 : radius;
    return {{static_cast<float>(normal[0]), static_cast<float>(normal[1]),
             static_cast<float>(normal[2])},
            static_cast<float>(surface.height),
            static_cast<float>(radius),
            static_cast<float>(thickness)};
  }

  /// `cores` are the nearest core points, and there may be too few.
  HEADRACE_ANYWHERE double radius_from(std::span<const Neighbour> cores) const {
    if (fixed_radius > 0) return fixed_radius;
    if (cores.back().exists()) return radius_share * cores.back().distance;
    return m3c2.later.levels[0].nodes[1].box.longest_side();
  }

  M3c2 m3c2;
  PositiveSide side;
  double fixed_radius;  ///< This is 0 if the radius follows the density.
  const Vector* points;
  std::span<Change> changes;
  /// A core point has the index of its disc here, and any other point has `no_row`. A point that
  /// has taken a core point's values has that index too.
  std::span<std::uint32_t> discs_of_rows;
};

#if HEADRACE_ON_CUDA
/// Points differ greatly in their work, so a block is one warp and waits for no other. The searches
/// mostly wait for memory, so having many warps at once is worth spilling registers.
template <class Body>
__global__ void __launch_bounds__(warp_size, 24) warp_per_block(std::size_t count, Body body) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}
#endif

/// Measures the queries. If `discs` is not null, they become the core points from `first` on.
void measure_points(Context& context, const Survey survey, const KnnResults results,
                    CoreDisc* discs, std::size_t first) {
  const auto measure_one = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::uint32_t row = results.rows[i];
    const CoreDisc disc = survey.measure(row, survey.radius_from(results.neighbours_of(i)));
    if (discs == nullptr) return;
    discs[first + i] = disc;
    survey.discs_of_rows[row] = static_cast<std::uint32_t>(first + i);
  };
#if HEADRACE_ON_CUDA
  const auto warps = static_cast<unsigned>(divide_up(results.rows.size(), warp_size));
  launch(context, warp_per_block<decltype(measure_one)>, warps, warp_size, results.rows.size(),
         measure_one);
#else
  for_each(context, results.rows.size(), measure_one, 128);
#endif
}

void share_values(Context& context, const Survey survey, const KnnResults results,
                  const CoreDisc* discs) {
  const auto share = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::uint32_t row = results.rows[i];
    const Neighbour core = results.neighbours[i];
    if (!core.exists() || survey.discs_of_rows[row] != no_row) return;
    const std::uint32_t disc = survey.discs_of_rows[core.row];
    const Vector offset = offset_between(survey.points[core.row], survey.points[row]);
    if (!discs[disc].holds(offset, core.distance)) return;
    survey.changes[row] = survey.changes[core.row];
    survey.discs_of_rows[row] = disc;
  };
  for_each(context, results.rows.size(), share, 4096);
}

struct HasNoDisc {
  HEADRACE_ANYWHERE bool operator()(std::size_t place) const {
    return discs[rows[place]] == no_row;
  }
  const std::uint32_t* rows;
  const std::uint32_t* discs;
};

/// `levels` are those of the later scan, whose second level holds the core points.
void measure_cloud(Context& context, const Survey& survey, std::span<const BoxTree<3>> levels,
                   const PointSet& set) {
  const BoxTree<3>& all = levels.front();
  const BoxTree<3>& cores = levels[min<std::size_t>(1, levels.size() - 1)];
  CoreDisc* discs = context.scratch<CoreDisc>(cores.rows.size()).data();
  knn_search(context, cores, nullptr, cores_for_radius, [&](const KnnResults& results) {
    measure_points(context, survey, results, discs, results.rows.data() - cores.rows.data());
  });
  knn_search(context, cores, &all, 1,
             [&](const KnnResults& results) { share_values(context, survey, results, discs); });
  const auto rest =
      subtree_where(context, all, set, HasNoDisc{all.rows.data(), survey.discs_of_rows.data()});
  if (!rest) return;
  knn_search(context, cores, &*rest, cores_for_radius, [&](const KnnResults& results) {
    measure_points(context, survey, results, nullptr, 0);
  });
}

struct HasChange {
  HEADRACE_ANYWHERE bool operator()(std::size_t row) const {
    return !std::isnan(changes[row].change);
  }
  std::span<const Change> changes;
};

PointCloud with_changes(Context& context, const PointCloud& cloud,
                        std::span<const Change> changes) {
  const std::vector<std::string> names = {"change", "uncertainty"};
  PointCloud measured =
      with_attributes(context, cloud, names, Scalar::float32, IfTypeDiffers::replace);
  const HasChange has_change{changes};
  for (const std::string& name : names) mark_unmeasured(context, measured, name, has_change);
  const AttributeWriter change(measured, "change");
  const AttributeWriter uncertainty(measured, "uncertainty");
  for_each(context, cloud.count, [=] HEADRACE_ANYWHERE(std::size_t row) {
    if (!has_change(row)) return;
    change.set(row, changes[row].change);
    uncertainty.set(row, changes[row].uncertainty);
  });
  return measured;
}

struct SignedChange : Stage {
  Input<PointCloud> in{this, "cloud"};
  Input<PointCloud> reference_in{this, "reference"};
  Output<PointCloud> out{this, "cloud"};
  OptionalNumber radius{
      this, "radius",
      "The radius of the cylinders that change is averaged in; by default it follows the density",
      above(0)};
  OptionalNumber max_change{
      this, "max_change",
      "The largest change that is looked for; by default 50 m up or down, and 10 m sideways",
      above(0)};
  Option<double> registration_error{
      this, "registration_error", 0,
      "How well the two scans are aligned, as a standard deviation; it adds to the uncertainty",
      at_least(0)};
  Triple towards{this, "towards",
                 "Change towards this point is positive; by default towards each point's station, "
                 "or else upwards"};

  std::optional<std::vector<std::string>> attributes_read() const override {
    return points::usability_attributes({"scan"});
  }

  double cpu_seconds(Workloads work) const override {
    return 900e-9 * work[0].rows + 200e-9 * work[1].rows;
  }

  /// The largest scale of a normal is eight radii, and a radius is about two resolutions.
  double reach(double resolution, double metre) const override {
    const double around =
        *radius ? 8 * **radius + 4 * resolution : max(20 * resolution, widest_metres * metre);
    return around + (*max_change).value_or(most_sideways_metres * metre);
  }

  void process(Context& context) const override {
    const PointCloud& cloud = context.get(in);
    if (cloud.count == 0) return context.put(out, cloud);
    const PointCloud& reference = context.get(reference_in);
    const Epochs epochs = epochs_of(context, cloud, reference);
    const auto changes = filled(context, cloud.count, Change());
    if (epochs.later.usable > 0 && epochs.earlier.usable > 0) {
      measure(context, cloud, epochs, metre_in(layout_with_units(cloud, reference)), changes);
    }
    context.put(out, with_changes(context, cloud, changes));
  }

  void measure(Context& context, const PointCloud& cloud, const Epochs& epochs, double metre,
               std::span<Change> changes) const {
    const DistinctPoints later(context, epochs.later);
    const DistinctPoints earlier(context, epochs.earlier);
    const auto later_levels = thinned_levels(context, later.tree, epochs.later);
    const auto earlier_levels = thinned_levels(context, earlier.tree, epochs.earlier);
    const M3c2 m3c2{.later = {context.upload(std::span(later_levels))},
                    .earlier = {context.upload(std::span(earlier_levels))},
                    .widest = *radius ? 0 : widest_metres * metre,
                    .most_change = (*max_change).value_or(most_change_metres * metre),
                    .most_sideways = (*max_change).value_or(most_sideways_metres * metre),
                    .registration_error = registration_error};
    const Survey survey{.m3c2 = m3c2,
                        .side = {facing_of(context, cloud, *towards), (*towards).has_value()},
                        .fixed_radius = (*radius).value_or(0),
                        .points = epochs.later.positions().data(),
                        .changes = changes,
                        .discs_of_rows = filled(context, cloud.count, std::uint32_t{no_row})};
    measure_cloud(context, survey, later_levels, epochs.later);
    copy_to_repeats(context, later, changes);
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<SignedChange>("change", "Measure signed change from a reference cloud, by M3C2");
}
