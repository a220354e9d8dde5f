#include "points/registration/icp.hpp"

#include <headrace/parallel.hpp>

#include "points/download_each.hpp"
#include "points/ordered_sum.hpp"
#include "points/registration/least_squares.hpp"

namespace headrace::points::registration {
namespace {

/// Joins a surfel to the nearest one of the other scan.
struct Link {
  std::uint32_t of_scan = 0;
  std::uint32_t of_reference = 0;
  bool overlaps = false;    ///< Each lies on the other's piece of surface.
  bool is_used = false;     ///< They also lie near enough to be the same surface.
  bool is_planar = false;   ///< They also are parallel planes.
  bool is_abreast = false;  ///< They are planes, and one lies straight in front of the other.
};

/// Describes a link in the reference's frame.
struct Gap {
  Patch of_scan;
  Patch of_reference;
  Vector normal;
  double residual;
  double deviation;  ///< The residual is expected to be about this large.
  bool is_planar;
};

/// Holds a link for each surfel of the scan, and then for each of the reference.
struct Links {
  HEADRACE_ANYWHERE Gap gap(const Link& link) const {
    const Surfel& a = scan[link.of_scan];
    const Surfel& b = reference[link.of_reference];
    const Patch moved = a.patch.moved_by(pose);
    const Vector normal = b.patch.mean_normal(moved);
    const Vector offset = offset_between(b.patch.position, moved.position);
    const double residual = dot(normal, offset);
    // The surface between the two surfels is uncertain where their normals differ or are guesses.
    const double squared_sine =
        a.is_chord || b.is_chord ? 1 : 1 - squared(dot(moved.normal, b.patch.normal));
    const double bend = (dot(offset, offset) - squared(residual)) * squared_sine;
    return {moved,
            b.patch,
            normal,
            residual,
            sqrt(squared(a.roughness) + squared(b.roughness) + fabs(bend) + squared(misfit)),
            link.is_planar};
  }

  /// Returns whether the two scans put one face in different places. Only oriented normals tell
  /// that from the two sides of a wall.
  HEADRACE_ANYWHERE bool is_displaced(const Gap& gap) const {
    constexpr double least_cosine = 0.98;
    constexpr double least_deviations = 4;
    constexpr double least_misfits = 16;  // A scan from a moving vehicle is distorted by several.
    const double least = headrace::max(least_misfits * misfit, gate / 2);
    return gap.of_scan.is_oriented && gap.of_reference.is_oriented &&
           dot(gap.of_scan.normal, gap.of_reference.normal) > least_cosine &&
           fabs(gap.residual) > headrace::max(least_deviations * gap.deviation, least);
  }

  HEADRACE_ANYWHERE Link joined(std::uint32_t of_scan, std::uint32_t of_reference, double distance,
                                double reach) const {
    // A point on a sampled surface is within a third of the reach of a sample, or half on its rim.
    constexpr double near = 0.5;
    Link link{of_scan, of_reference, distance < near * reach};
    const Gap between = gap(link);
    const bool are_planes = scan[of_scan].is_planar && reference[of_reference].is_planar;
    link.is_abreast =
        are_planes && squared(distance) - squared(between.residual) < squared(near * reach);
    if (!link.overlaps) return link;
    link.is_planar = are_planes && between.of_scan.is_parallel_to(between.of_reference) &&
                     fabs(between.residual) < gate;
    link.is_used = link.is_planar || !are_planes;
    return link;
  }

  std::span<const Surfel> scan;
  std::span<const Surfel> reference;
  std::span<Link> all;
  RigidTransform pose;
  double gate;  ///< Planes that are further apart are different surfaces.
  /// This is the typical residual between planes. It grows with any distortion of the scans, and
  /// rough surfaces such as foliage then count nearly as much as smooth ones.
  double misfit;
  double most_reach;  ///< A sparser surfel is a stray point, and overlaps nothing.
};

void store_links(Context& context, const Links links, bool is_reversed, const KnnResults results) {
  const auto store = [=] HEADRACE_ANYWHERE(std::size_t i) {
    const Neighbour nearest = results.neighbours[i];
    const std::uint32_t row = results.rows[i];
    if (!nearest.exists()) return;
    const double reach = headrace::min(
        (is_reversed ? links.scan : links.reference)[nearest.row].reach, links.most_reach);
    links.all[is_reversed ? links.scan.size() + row : row] = links.joined(
        is_reversed ? nearest.row : row, is_reversed ? row : nearest.row, nearest.distance, reach);
  };
  for_each(context, results.rows.size(), store, 4096);
}

void find_links(Context& context, const SurfacePair& pair, const Links& links, bool is_reversed) {
  const auto from = is_reversed ? links.reference : links.scan;
  const RigidTransform there = is_reversed ? inverted(links.pose) : links.pose;
  Buffer buffer = context.buffer<Vector>(from.size());
  const auto queries = buffer.as<Vector>();
  for_each(context, from.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    queries[i] = there.moved(from[i].patch.position);
  });
  const KnnRequest request{.data = (is_reversed ? pair.scan : pair.reference).positions(),
                           .queries = PointSet(buffer.as<double>(), 3),
                           .squared_radius = squared(links.most_reach / 2)};
  knn_search(context, request,
             [&](const KnnResults& results) { store_links(context, links, is_reversed, results); });
}

/// Sums `term(gap)` over the links in `used`.
template <std::size_t N, class Term>
struct GapTerm {
  HEADRACE_ANYWHERE std::array<double, N> operator()(std::size_t i) const {
    return term(links.gap(links.all[used[i]]));
  }

  Links links;
  const std::uint32_t* used;
  Term term;
};

template <std::size_t N, class Term>
std::array<double, N> sum_gaps(Context& context, const Links& links,
                               std::span<const std::uint32_t> used, Term term) {
  return ordered_sum<N>(context, used.size(), GapTerm<N, Term>{links, used.data(), term});
}

Buffer link_surfels(Context& context, const SurfacePair& pair, const Links& links) {
  const std::span<Link> all = links.all;
  fill(context, all, Link{});
  for (const bool is_reversed : {false, true}) find_links(context, pair, links, is_reversed);
  return indices_where(context, all.size(),
                       [=] HEADRACE_ANYWHERE(std::size_t i) { return all[i].is_used; });
}

/// Returns the middle and the RMS radius of the overlap.
Pivot pivot_of(Context& context, const Links& links, std::span<const std::uint32_t> used) {
  const auto sums = sum_gaps<4>(context, links, used, [] HEADRACE_ANYWHERE(const Gap& gap) {
    const Vector& at = gap.of_reference.position;
    return std::array{at[0], at[1], at[2], dot(at, at)};
  });
  const auto count = static_cast<double>(used.size());
  const Vector centre = scaled({sums[0], sums[1], sums[2]}, 1 / count);
  return {centre, std::sqrt(max(sums[3] / count - dot(centre, centre), squared(links.gate)))};
}

struct Step {
  NormalEquations equations;
  double misfit;
};

/// Takes the residuals to follow Student's t, whose weights are Cauchy's, and estimates the misfit.
Step weigh_gaps(Context& context, const Links& links, std::span<const std::uint32_t> used,
                const Pivot pivot) {
  constexpr double degrees_of_freedom = 3;
  constexpr std::size_t terms = NormalEquations::terms;
  const double width = std::sqrt(degrees_of_freedom);
  const double misfit = links.misfit;
  const auto sums =
      sum_gaps<terms + 2>(context, links, used, [=] HEADRACE_ANYWHERE(const Gap& gap) {
        NormalEquations own;
        own.add(pivot.gradient(gap.of_scan.position, gap.normal), gap.residual,
                cauchy_weight(gap.residual, width * gap.deviation) / squared(gap.deviation));
        std::array<double, terms + 2> values{};
        for (std::size_t term = 0; term < terms; ++term) values[term] = own.sums[term];
        values[terms + 1] = gap.is_planar ? cauchy_weight(gap.residual, width * misfit) : 0;
        values[terms] = values[terms + 1] * squared(gap.residual);
        return values;
      });
  Step step{{}, sums[terms + 1] > 0 ? std::sqrt(sums[terms] / sums[terms + 1]) : misfit};
  std::copy_n(sums.begin(), terms, step.equations.sums.begin());
  return step;
}

/// Returns how firmly the planes that agree hold the pose in each direction.
NormalEquations agreement_of(Context& context, const Links& links,
                             std::span<const std::uint32_t> used, const Pivot pivot) {
  constexpr double most_deviations = 3;
  return {
      sum_gaps<NormalEquations::terms>(context, links, used, [=] HEADRACE_ANYWHERE(const Gap& gap) {
        NormalEquations own;
        if (!gap.is_planar || fabs(gap.residual) > most_deviations * gap.deviation) return own.sums;
        const Vector& at = gap.of_reference.position;
        own.add_shared(pivot.gradient(at, gap.of_reference.normal),
                       pivot.gradient(at, facing(gap.of_scan.normal, gap.of_reference.normal)));
        return own.sums;
      })};
}

/// Returns the largest share that displaced faces have of the evidence in any one direction.
/// `benefit` is added to the evidence in each, so that a few stray links dispute nothing.
double displaced_share(Context& context, const Links links, const NormalEquations& agreement,
                       const Pivot pivot, double benefit) {
  const std::span<const Link> all = links.all;
  const Buffer listed = indices_where(context, all.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    return all[i].is_abreast && links.is_displaced(links.gap(all[i]));
  });
  const auto displaced = listed.as<std::uint32_t>();
  if (displaced.empty()) return 0;
  const NormalEquations against{sum_gaps<NormalEquations::terms>(
      context, links, displaced, [=] HEADRACE_ANYWHERE(const Gap& gap) {
        NormalEquations own;
        own.add(pivot.gradient(gap.of_reference.position, gap.normal), 0, 1);
        return own.sums;
      })};
  return largest_share(against, agreement, benefit);
}

/// Measures area, since surfels are densest around a station, where the other scan sees least.
double overlapping_share(Context& context, const Surface& surface, std::span<const Link> links) {
  // A surfel counts for about four times its voxel at most, so sparse returns from afar count
  // little.
  constexpr double most_reach_voxels = 4;
  const double most_reach = most_reach_voxels * surface.voxel;
  const auto surfels = surface.surfels();
  const auto areas = ordered_sum<2>(context, links.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    const double area = squared(headrace::min(surfels[i].reach, most_reach));
    return std::array{links[i].overlaps ? area : 0.0, area};
  });
  return areas[1] > 0 ? areas[0] / areas[1] : 0;
}

/// Measures single points and not the voxels' means, so the figures include the scanner's noise.
void measure_distances(Context& context, const Links links, std::span<const std::uint32_t> used,
                       Residuals& residuals) {
  auto distances =
      download_each<double>(context, used.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
        const Link link = links.all[used[i]];
        const Gap gap = links.gap(link);
        const Vector offset = offset_between(gap.of_reference.position,
                                             links.pose.moved(links.scan[link.of_scan].point));
        return link.is_planar && used[i] < links.scan.size() ? fabs(dot(gap.normal, offset)) : -1;
      });
  std::erase(distances, -1);
  if (distances.empty()) return;
  double squares = 0;
  for (const double distance : distances) squares += squared(distance);
  residuals.count = distances.size();
  residuals.rms = std::sqrt(squares / static_cast<double>(distances.size()));
  residuals.median = quantile_of(distances, 0.5);
  residuals.percentile_95 = quantile_of(distances, 0.95);
}

std::optional<Reliance> reliance_of(Context& context, const SurfacePair& pair, const Links links,
                                    std::span<const std::uint32_t> used, const Pivot& pivot,
                                    const NormalEquations& agreement, double least_hold) {
  constexpr double movable_radii = 0.25;
  constexpr double shift_misfits = 16;
  constexpr double shift_voxels = 0.1;  // Scans without noise have next to no misfit.
  const Buffer listed = indices_where(context, used.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
    return links.all[used[i]].is_planar;
  });
  const auto chosen = listed.as<std::uint32_t>();
  const auto planar = download_each<std::uint32_t>(
      context, chosen.size(), [=] HEADRACE_ANYWHERE(std::size_t i) { return used[chosen[i]]; });
  const auto patches =
      download_each<Patch>(context, chosen.size(), [=] HEADRACE_ANYWHERE(std::size_t i) {
        return links.reference[links.all[used[chosen[i]]].of_reference].patch;
      });
  const RelianceLimits limits{pair.cell, movable_radii * pair.radius, least_hold,
                              max(shift_misfits * links.misfit, shift_voxels * pair.scan.voxel)};
  const Evidence all{agreement, weigh_gaps(context, links, used, pivot).equations};
  return find_reliance(patches, all, limits, [&](std::vector<std::uint32_t> rows) {
    for (std::uint32_t& row : rows) row = planar[row];
    const auto some = context.upload(std::span<const std::uint32_t>(rows));
    return Evidence{agreement_of(context, links, some, pivot),
                    weigh_gaps(context, links, some, pivot).equations};
  });
}

Fit fit_of(Context& context, const SurfacePair& pair, const Links& links,
           std::span<const std::uint32_t> used, const Pivot& pivot, const Step& last) {
  // A direction is fixed by surfaces that face it with this many links, and this share of all.
  constexpr double least_links = 10;
  constexpr double least_share = 4e-4;
  const double least = max(least_links, least_share * static_cast<double>(used.size()));
  Residuals residuals;
  residuals.overlap = overlapping_share(context, pair.scan, links.all.first(links.scan.size()));
  residuals.reference_overlap =
      overlapping_share(context, pair.reference, links.all.subspan(links.scan.size()));
  const NormalEquations agreement = agreement_of(context, links, used, pivot);
  residuals.free_directions = agreement.directions_below(least);
  residuals.displaced_share = displaced_share(context, links, agreement, pivot, least);
  measure_distances(context, links, used, residuals);
  const Twist variances = last.equations.variances();
  for (int axis = 0; axis < 3; ++axis) {
    // Each surfel is in about two links, one in each direction.
    residuals.rotation_error[axis] = std::sqrt(2 * variances[axis]) / pivot.radius / degree;
    residuals.shift_error[axis] = std::sqrt(2 * variances[3 + axis]);
  }
  return {links.pose, residuals, reliance_of(context, pair, links, used, pivot, agreement, least)};
}

}  // namespace

Fit refine_pose(Context& context, const SurfacePair& pair, RigidTransform pose) {
  constexpr int most_searches = 6;
  constexpr int most_steps = 8;
  constexpr double gate_tolerances = 2;
  constexpr double most_reach_voxels = 12;
  // These are in voxels. Links stay as they are under a small move, and a tiny one changes no
  // figure.
  constexpr double small_move = 0.02;
  constexpr double tiny_move = 1e-4;
  constexpr double tiny_share = 0.02;  // So is a move of this share of the misfit.
  const double voxel = max(pair.scan.voxel, pair.reference.voxel);
  const auto scan = pair.scan.surfels();
  const auto reference = pair.reference.surfels();
  Links links{scan,
              reference,
              context.scratch<Link>(scan.size() + reference.size()),
              pose,
              gate_tolerances * pair.tolerance,
              pair.tolerance / 2,
              most_reach_voxels * voxel};
  Step step{};
  for (int search = 1;; ++search) {
    context.keep_going();
    const Buffer listed = link_surfels(context, pair, links);
    const auto used = listed.as<std::uint32_t>();
    if (used.empty()) return {links.pose, {}};
    const Pivot pivot = pivot_of(context, links, used);
    double moved = 0;
    for (int steps = 0; steps < most_steps; ++steps) {
      step = weigh_gaps(context, links, used, pivot);
      links.misfit = max(step.misfit, tiny_move * voxel);
      const Twist twist = step.equations.solve();
      links.pose = composed(links.pose, pivot.pose_of(twist));
      const double move = length_of(twist);
      moved += move;
      if (steps > 1 && move < max(tiny_move * voxel, tiny_share * links.misfit)) break;
    }
    if (moved < max(small_move * voxel, links.misfit / 2) || search == most_searches) {
      return fit_of(context, pair, links, used, pivot, step);
    }
  }
}

}  // namespace headrace::points::registration
