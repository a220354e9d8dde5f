#include "points/registration/surfels.hpp"

#include <headrace/parallel.hpp>
#include <headrace/points/usable.hpp>

#include "points/download_each.hpp"
#include "points/ordered_sum.hpp"
#include "points/registration/cells.hpp"
#include "points/registration/least_squares.hpp"
#include "points/rotation.hpp"

namespace headrace::points::registration {
namespace {

/// These many points and surfels fix a pose far more finely than a scanner is calibrated.
constexpr std::size_t most_sampled_points = 1U << 20U;
constexpr double most_surfels = 100'000;
constexpr int plane_neighbours = 12;

/// The grid is askew. A wall along its faces would be cut into two layers, and its noise would then
/// move it.
struct VoxelGrid {
  explicit VoxelGrid(double voxel)
      : skew{.axes = axes_of_angles({31, 23, 37})}, voxels_per_unit(1 / voxel) {}

  HEADRACE_ANYWHERE std::uint64_t code(const Vector& point) const {
    return code_of(cell_at(skew.rotated(point), voxels_per_unit));
  }

  RigidTransform skew;
  double voxels_per_unit;
};

/// Estimates how many voxels hold points, from the slots that they mark in a larger hash table.
double count_voxels(Context& context, std::span<const Vector> points, const VoxelGrid grid,
                    double expected) {
  constexpr std::uint32_t word_bits = 32;
  Buffer table = context.buffer<std::uint32_t>(static_cast<std::size_t>(expected) + 1);
  const auto words = table.as<std::uint32_t>();
  fill(context, words, 0U);
  for_each(context, points.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::uint32_t hash = hashed(grid.code(points[i]));
    atomic_or(words[(std::uint64_t{hash} * words.size()) >> 32U], 1U << (hash % word_bits));
  });
  const auto count_bits = [=] HEADRACE_ANYWHERE(std::size_t i) {
    int bits = 0;
    for (std::uint32_t word = words[i]; word != 0; word &= word - 1) ++bits;
    return std::array{static_cast<double>(bits)};
  };
  return ordered_sum<1>(context, words.size(), count_bits)[0];
}

double voxel_for(Context& context, std::span<const Vector> points, double extent) {
  // Merging points evens out the density and the scan lines, but a small cloud has few to spare.
  constexpr double points_per_voxel = 2.5;
  constexpr double few_surfels = 15'000;
  constexpr double most_share = 0.6;
  constexpr double hair = 1e-6;
  const double distinct =
      count_voxels(context, points, VoxelGrid(hair * extent), static_cast<double>(points.size()));
  const double wanted =
      clamp(distinct / points_per_voxel, min(few_surfels, most_share * distinct), most_surfels);
  return size_that_gives(wanted, extent / std::sqrt(wanted), [&](double size) {
    return count_voxels(context, points, VoxelGrid(size), wanted);
  });
}

/// Gives each voxel a surfel that has a position and a point. Its density is the voxel's count.
Surface average_voxels(Context& context, std::span<const Vector> points, double voxel) {
  const VoxelGrid grid(voxel);
  Buffer hash_buffer = context.buffer<std::uint32_t>(points.size());
  Buffer row_buffer = context.buffer<std::uint32_t>(points.size());
  const auto hashes = hash_buffer.as<std::uint32_t>();
  const auto rows = row_buffer.as<std::uint32_t>();
  for_each(context, points.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    hashes[i] = hashed(grid.code(points[i]));
    rows[i] = static_cast<std::uint32_t>(i);
  });
  sort(context, hashes, rows);
  const Buffer start_buffer = indices_where(
      context, points.size(),
      [=] HEADRACE_ANYWHERE(std::size_t i) { return i == 0 || hashes[i] != hashes[i - 1]; });
  const auto starts = start_buffer.as<std::uint32_t>();
  Surface surface{context.buffer<Surfel>(starts.size()), context.buffer<Vector>(starts.size()),
                  voxel};
  const auto surfels = surface.surfel_buffer.as<Surfel>();
  const auto positions = surface.position_buffer.as<Vector>();
  const auto average = [=] HEADRACE_ANYWHERE(std::size_t i) {
    constexpr std::size_t most_averaged = 32;  // A voxel under the tripod may hold thousands.
    const std::size_t count = (i + 1 < starts.size() ? starts[i + 1] : points.size()) - starts[i];
    const Vector own = points[rows[starts[i] + count / 2]];
    const std::uint64_t code = grid.code(own);
    const std::size_t step = divide_up(count, most_averaged);
    Vector sum{};
    double summed = 0;
    for (std::size_t member = count / 2 % step; member < count; member += step) {
      const Vector point = points[rows[starts[i] + member]];
      if (grid.code(point) != code) continue;  // Another voxel has the same hash.
      sum = added(sum, point);
      ++summed;
    }
    positions[i] = scaled(sum, 1 / summed);
    surfels[i] = {{positions[i], {0, 0, 1}}, own, 0, 0, static_cast<double>(count), false};
  };
  for_each(context, starts.size(), average, 4096);
  return surface;
}

/// Points along one scan line fit any plane through that line.
HEADRACE_ANYWHERE bool is_line(const PlaneFit& plane) {
  constexpr double least_width = 0.05;
  return plane.variances[1] <= least_width * plane.variances[2];
}

/// A plane is at least three times as wide as it is thick.
HEADRACE_ANYWHERE bool is_thin(const PlaneFit& plane) {
  constexpr double most_thickness = 0.1;
  return plane.variances[0] < most_thickness * plane.variances[1];
}

/// Returns whether the neighbours lie on two scan lines. These fit a plane even on a thin pole,
/// where its normal is that of the chord between them.
HEADRACE_ANYWHERE bool is_chord(const Vector& own, const PlaneFit& plane, const Vector* positions,
                                std::span<const Neighbour> neighbours) {
  // Kurtosis less squared skewness is 1 for two values, 1.5 for three and 1.8 for an even spread.
  constexpr double least_spread = 1.3;
  const auto count = static_cast<double>(neighbours.size() + 1);
  for (int axis = 1; axis < 3; ++axis) {
    std::array<double, plane_neighbours + 1> places{};
    double mean = 0;
    for (std::size_t i = 0; i < neighbours.size(); ++i) {
      places[i] = dot(plane.axes[axis], offset_between(own, positions[neighbours[i].row]));
      mean += places[i] / count;
    }
    Vector moments{};  // These are the second, the third and the fourth.
    for (const double place : places) {
      const double square = squared(place - mean);
      moments = added(moments, scaled({1, place - mean, square}, square / count));
    }
    const auto [second, third, fourth] = moments;
    if (fourth * second - squared(third) < least_spread * second * squared(second)) return true;
  }
  return false;
}

/// On a trunk or a pipe, a plane's normal is wrong for a point at the rim of its neighbours, and a
/// voxel's mean lies inside. So if a quadric fits the measured points far better, the patch becomes
/// its tangent.
HEADRACE_ANYWHERE void follow_curve(Surfel& surfel, const PlaneFit& plane, const Surfel* all,
                                    std::span<const Neighbour> neighbours) {
  constexpr double least_bend = 0.03;
  constexpr double most_unexplained = 0.1;
  constexpr double damping = 1e-6;
  if (surfel.roughness < least_bend * surfel.reach) return;
  NormalEquations equations;
  double squares = 0;
  for (std::size_t i = 0; i <= neighbours.size(); ++i) {
    const Vector& at = i < neighbours.size() ? all[neighbours[i].row].point : surfel.point;
    const Vector offset = scaled(offset_between(surfel.point, at), 1 / surfel.reach);
    const double height = dot(offset, plane.axes[0]);
    const double u = dot(offset, plane.axes[1]);
    const double v = dot(offset, plane.axes[2]);
    // With the height's square, a cylinder fits exactly, however far the points reach around it.
    const double wrap = squared(height);
    equations.add({u, v, 1, u * u + wrap, u * v, v * v + wrap}, -height, 1);
    squares += squared(height);
  }
  const Twist right = equations.right_side();
  const Twist terms = Factors(equations, damping).solve(right);
  for (int term = 0; term < 6; ++term) squares -= terms[term] * right[term];
  const double variance =
      squares / static_cast<double>(neighbours.size() + 1) * squared(surfel.reach);
  if (!(variance < most_unexplained * plane.variances[0])) return;
  surfel.roughness = sqrt(headrace::max(variance, 0.0));
  surfel.is_planar = true;
  const Vector slope = added(scaled(plane.axes[1], terms[0]), scaled(plane.axes[2], terms[1]));
  const Vector gradient = offset_between(slope, plane.axes[0]);
  const Vector to_surface = scaled(gradient, terms[2] * surfel.reach / dot(gradient, gradient));
  surfel.patch = {added(surfel.point, to_surface), normalised(gradient)};
}

void fit_planes(Context& context, std::span<Surfel> surfels, const Vector* positions,
                const KnnResults results) {
  const auto fit = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const Neighbour furthest = results.neighbours_of(i).back();
    if (!furthest.exists()) return;
    Surfel& surfel = surfels[results.rows[i]];
    const PlaneFit plane =
        fit_plane(scatter_around(surfel.patch.position, positions, results.neighbours_of(i)));
    surfel.patch.normal = plane.normal();
    surfel.roughness = sqrt(plane.variances[is_line(plane) ? 2 : 0]);
    surfel.reach = furthest.distance;
    surfel.density /= squared(furthest.distance);
    surfel.is_planar = is_thin(plane) && !is_line(plane);
    surfel.is_chord = is_chord(surfel.patch.position, plane, positions, results.neighbours_of(i));
    if (!is_line(plane)) follow_curve(surfel, plane, surfels.data(), results.neighbours_of(i));
  };
  for_each(context, results.rows.size(), fit, 1024);
}

Surface surface_at(Context& context, std::span<const Vector> points, double voxel) {
  Surface surface = average_voxels(context, points, voxel);
  knn_search(context, {.data = surface.positions(), .k = plane_neighbours},
             [&](const KnnResults& results) {
               fit_planes(context, surface.surfel_buffer.as<Surfel>(),
                          surface.position_buffer.as<Vector>().data(), results);
             });
  return surface;
}

double planar_share(Context& context, const Surface& surface) {
  const auto surfels = surface.surfels();
  const auto count = [=] HEADRACE_ANYWHERE(std::size_t i) {
    return std::array{surfels[i].is_planar ? 1.0 : 0.0};
  };
  return ordered_sum<1>(context, surfels.size(), count)[0] / static_cast<double>(surfels.size());
}

}  // namespace

Buffer sample_points(Context& context, const PointCloud& cloud, const WorkingFrame& frame) {
  const std::size_t usable = count_usable(context, cloud);
  const Buffer listed =
      usable < cloud.count ? indices_where(context, cloud.count, UsablePoints(cloud)) : Buffer();
  const auto rows = listed.as<std::uint32_t>();
  Buffer buffer = context.buffer<Vector>(min(usable, most_sampled_points));
  const auto sample = buffer.as<Vector>();
  const auto positions = cloud.positions();
  const WorkingFrame own_frame = frame;
  for_each(context, sample.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const std::size_t place = drawn_row(i, sample.size(), usable);
    sample[i] = own_frame.from_file(positions[rows.empty() ? place : rows[place]]);
  });
  return buffer;
}

std::vector<Vector> download_some(Context& context, std::span<const Vector> points,
                                  std::size_t most) {
  const std::size_t count = min(points.size(), most);
  return download_each<Vector>(context, count, [=] HEADRACE_ANYWHERE(std::size_t i) {
    return points[drawn_row(i, count, points.size())];
  });
}

Surface surface_of(Context& context, std::span<const Vector> points, double extent) {
  const double voxel = voxel_for(context, points, extent);
  // Voxels that are no larger than the noise show no planes. Foliage shows none at any size.
  constexpr double enough_planes = 0.6;
  constexpr double least_gain = 0.1;
  Surface surface = surface_at(context, points, voxel);
  for (double share = planar_share(context, surface); share < enough_planes;) {
    Surface coarser = surface_at(context, points, 2 * surface.voxel);
    const double coarser_share = planar_share(context, coarser);
    if (coarser_share < share + min(least_gain, share) || coarser_share == 0) break;
    surface = std::move(coarser);
    share = coarser_share;
  }
  return surface;
}

void orient_normals(Context& context, Surface& surface, Vector eye) {
  const auto surfels = surface.surfel_buffer.as<Surfel>();
  for_each(context, surfels.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    surfels[i].patch = seen_from(eye, surfels[i].patch);
  });
}

}  // namespace headrace::points::registration
