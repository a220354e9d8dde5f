#include "points/registration/candidates.hpp"

#include <algorithm>

#include "points/registration/least_squares.hpp"
#include "points/registration/sliding.hpp"

namespace headrace::points::registration {
namespace {

/// Says how much work a pose gets. Lengths are in cells.
struct Effort {
  std::size_t
      features;  ///< Each scan lends this many to a step, and a third as many ground patches.
  int steps;
  double first_scale;  ///< The robust loss narrows from this to the tolerance.
  std::size_t judged_features;
  bool is_rough = false;  ///< The pose may be a cell off.
};

constexpr Effort glancing = {0, 0, 0, 150, true};
constexpr Effort sliding = {0, 0, 0, 300};
constexpr Effort screening = {150, 8, 1, 400};
constexpr Effort settling = {450, 6, 0.3, 2500};
constexpr std::size_t most_screened = 56;
constexpr std::size_t most_settled = 12;

std::span<const Patch> first_of(std::span<const Patch> patches, std::size_t most) {
  return patches.first(min(patches.size(), most));
}

/// Adds the distances of some of `from`'s patches from `to`. The equations are in the frame of the
/// reference, which is `from` if `is_reversed`.
void add_patches(const Outline& from, const Outline& to, const RigidTransform& pose,
                 bool is_reversed, std::size_t features, const Pivot& pivot, double scale,
                 NormalEquations& equations) {
  const RigidTransform there = is_reversed ? inverted(pose) : pose;
  for (const auto& patches :
       {first_of(from.features(), features), first_of(from.ground(), features / 3)}) {
    for (const Patch& own : patches) {
      const Patch moved = own.moved_by(there);
      const Patch* partner = to.partner_of(moved);
      if (partner == nullptr) continue;
      const Patch of_scan = is_reversed ? partner->moved_by(pose) : moved;
      const Patch& of_reference = is_reversed ? own : *partner;
      const Vector normal = of_reference.mean_normal(of_scan);
      const double residual = dot(normal, offset_between(of_reference.position, of_scan.position));
      // Squaring gives Geman and McClure's loss, which lets go of other surfaces altogether.
      equations.add(pivot.gradient(of_scan.position, normal), residual,
                    squared(cauchy_weight(residual, scale)));
    }
  }
}

RigidTransform settle(const OutlinePair& pair, RigidTransform pose, const Effort& effort) {
  constexpr double damping = 0.05;  // This keeps a pose from sliding far on the noise of normals.
  const Pivot pivot{scaled(pose.shift, 0.5), min(pair.scan.radius, pair.reference.radius)};
  const double first = max(effort.first_scale * pair.scan.cell, pair.tolerance());
  for (int step = 0; step < effort.steps; ++step) {
    const double scale = first * std::pow(pair.tolerance() / first, step / (effort.steps - 1.0));
    NormalEquations equations;
    for (int unknown = 0; unknown < 6; ++unknown) {
      Twist unit{};
      unit[unknown] = 1;
      equations.add(unit, 0, damping);
    }
    add_patches(pair.scan, pair.reference, pose, false, effort.features, pivot, scale, equations);
    add_patches(pair.reference, pair.scan, pose, true, effort.features, pivot, scale, equations);
    pose = composed(pose, pivot.pose_of(equations.solve()));
  }
  return pose;
}

Candidate judge(const OutlinePair& pair, const RigidTransform& pose, const Effort& effort) {
  constexpr double clearance = 4;  // A surface that misses by fewer tolerances may be distorted.
  Candidate candidate{pose};
  Scatter normals;
  const double tolerance = effort.is_rough ? pair.scan.cell : pair.tolerance();
  const double margin = effort.is_rough ? 2 * pair.scan.cell : clearance * tolerance;
  const auto compare = [&](const Outline& from, const Outline& to, const RigidTransform& there,
                           const RigidTransform& to_reference) {
    const std::size_t step = from.features().size() / effort.judged_features + 1;
    for (std::size_t i = 0; i < from.features().size(); i += step) {
      const Patch& own = from.features()[i];
      const double weight = static_cast<double>(step) * from.weight_of(i);
      const Patch moved = own.moved_by(there);
      const Patch* partner = to.partner_of(moved);
      if (partner != nullptr &&
          std::abs(dot(partner->mean_normal(moved),
                       offset_between(partner->position, moved.position))) < tolerance) {
        normals.add(to_reference.rotated(own.normal), weight);
      } else if (to.shows_empty(moved, margin)) {
        candidate.conflicts += weight;
      }
    }
  };
  compare(pair.scan, pair.reference, pose, pose);
  compare(pair.reference, pair.scan, inverted(pose), {});
  // As in the plan's correlation, the geometric mean of two directions counts most.
  constexpr double one_sided = 0.1;
  const Matrix& sums = normals.products;
  candidate.matches = normals.count;
  const double across = std::atan2(2 * sums[1][0], sums[0][0] - sums[1][1]) / 2;
  candidate.along_walls =
      normalised(cross_product(pair.reference.up, {std::cos(across), std::sin(across), 0}));
  candidate.support = 2 * std::sqrt(max(sums[0][0] * sums[1][1] - squared(sums[1][0]), 0.0)) +
                      one_sided * (sums[0][0] + sums[1][1]);
  return candidate;
}

std::vector<Candidate> distinct_in_order(const OutlinePair& pair, std::vector<Candidate> all) {
  std::ranges::stable_sort(all, std::greater(), &Candidate::score);
  std::vector<Candidate> distinct;
  for (const Candidate& candidate : all) {
    const auto is_alike = [&](const Candidate& other) {
      return pair.are_alike(candidate.pose, other.pose);
    };
    if (std::ranges::none_of(distinct, is_alike)) distinct.push_back(candidate);
  }
  return distinct;
}

std::vector<RigidTransform> best_poses(const std::vector<Candidate>& in_order, std::size_t most) {
  std::vector<RigidTransform> poses(min(in_order.size(), most));
  for (std::size_t i = 0; i < poses.size(); ++i) poses[i] = in_order[i].pose;
  return poses;
}

std::vector<Candidate> ranked(Context& context, const OutlinePair& pair,
                              std::span<const RigidTransform> poses, const Effort& effort) {
  std::vector<Candidate> all(poses.size());
  context.split(poses.size(), 1, [&](std::size_t i, std::size_t end) {
    for (; i < end; ++i) all[i] = judge(pair, settle(pair, poses[i], effort), effort);
  });
  return distinct_in_order(pair, std::move(all));
}

/// Returns whether a pose has hardly a conflict, and is held about as well along the walls as
/// across.
bool is_convincing(const Candidate& candidate) {
  constexpr double most_conflict = 0.01;
  constexpr double least_support = 0.6;
  return candidate.conflict_share() < most_conflict &&
         candidate.support > least_support * candidate.matches;
}

/// Slides the best poses along their walls. The plans correlate best where the scans overlap most,
/// so a pose that shares the same walls over a shorter stretch is seldom proposed.
std::vector<RigidTransform> slid_poses(Context& context, const OutlinePair& pair,
                                       std::vector<Candidate> in_order) {
  constexpr std::size_t most_tracks = 20;
  // Sliding may remove the conflicts, so after the best pose come those that match most.
  std::stable_sort(in_order.begin() + 1, in_order.end(),
                   [](const Candidate& a, const Candidate& b) { return a.matches > b.matches; });
  std::vector<std::pair<RigidTransform, Vector>> tracks;
  for (const Candidate& candidate : in_order) {
    const auto is_on = [&](const auto& track) {
      RigidTransform nearest = track.first;
      const double along = dot(offset_between(nearest.shift, candidate.pose.shift), track.second);
      nearest.shift = added(nearest.shift, scaled(track.second, along));
      return pair.are_alike(candidate.pose, nearest);
    };
    if (tracks.size() == most_tracks) break;
    for (const Vector& rough :
         {candidate.along_walls, cross_product(pair.reference.up, candidate.along_walls)}) {
      const Vector direction = along_nearest_wall(pair.reference, rough);
      const auto repeats = [&](const auto& track) {
        constexpr double least_cosine = 0.99;
        return std::abs(dot(direction, track.second)) > least_cosine && is_on(track);
      };
      if (tracks.size() < most_tracks && std::ranges::none_of(tracks, repeats)) {
        tracks.emplace_back(candidate.pose, direction);
      }
    }
  }
  std::vector<std::vector<RigidTransform>> by_track(tracks.size());
  context.split(tracks.size(), 1, [&](std::size_t i, std::size_t end) {
    for (; i < end; ++i) by_track[i] = slide(pair, tracks[i].first, tracks[i].second);
  });
  std::vector<RigidTransform> poses;
  for (const auto& some : by_track) poses.insert(poses.end(), some.begin(), some.end());
  return poses;
}

}  // namespace

double Candidate::score() const {
  constexpr double halving_share = 0.05;
  return support * std::exp2(-conflict_share() / halving_share);
}

double OutlinePair::tolerance() const {
  constexpr double least_cells = 0.05;
  constexpr double deviations = 3;
  return max(least_cells * scan.cell, deviations * std::hypot(scan.roughness, reference.roughness));
}

bool OutlinePair::are_alike(const RigidTransform& a, const RigidTransform& b) const {
  return shift_between(a, b) < scan.cell / 2 && angle_between(a, b) * scan.radius < scan.cell;
}

std::vector<Candidate> rank_poses(Context& context, const OutlinePair& pair,
                                  std::span<const RigidTransform> poses) {
  const auto screened = ranked(
      context, pair, best_poses(ranked(context, pair, poses, glancing), most_screened), screening);
  std::vector<Candidate> settled =
      ranked(context, pair, best_poses(screened, most_settled), settling);
  if (!is_convincing(settled.front())) {
    std::vector<Candidate> starts = settled;
    starts.insert(starts.end(), screened.begin(), screened.end());
    const auto slid = ranked(context, pair, slid_poses(context, pair, std::move(starts)), sliding);
    for (const Candidate& candidate :
         ranked(context, pair, best_poses(slid, most_settled), settling)) {
      settled.push_back(candidate);
    }
    settled = distinct_in_order(pair, std::move(settled));
  }
  // A pose may have stuck on the wrong one of two nearby faces. If it slides freely, these are its
  // rivals.
  const Candidate best = settled.front();
  std::vector<RigidTransform> slid;
  for (const double cells : {-3.0, -1.5, -0.75, 0.75, 1.5, 3.0}) {
    slid.push_back(
        {.axes = best.pose.axes,
         .shift = added(best.pose.shift, scaled(best.along_walls, cells * pair.scan.cell))});
  }
  for (const Candidate& candidate : ranked(context, pair, slid, settling)) {
    settled.push_back(candidate);
  }
  return distinct_in_order(pair, std::move(settled));
}

}  // namespace headrace::points::registration
