#include "points/registration/align.hpp"

#include <headrace/parallel.hpp>

#include "points/download_each.hpp"
#include "points/registration/candidates.hpp"
#include "points/registration/plan_search.hpp"
#include "points/registration/verdict.hpp"

namespace headrace::points::registration {
namespace {

/// Fewer planar surfels than this cannot show that a pose is right.
constexpr std::size_t least_planes = 50;

/// Holds what is known of one scan. Only `surface` is on the device.
struct Side {
  Surface surface;
  ScanSample sample;
  std::optional<RangeImage> view{};
  double cell = 0;
  std::optional<Outline> outline{};
};

std::vector<Surfel> download_planes(Context& context, const Surface& surface) {
  const auto surfels = surface.surfels();
  const Buffer listed =
      indices_where(context, surfels.size(),
                    [=] HEADRACE_ANYWHERE(std::size_t i) { return surfels[i].is_planar; });
  const auto rows = listed.as<std::uint32_t>();
  return download_each<Surfel>(context, rows.size(),
                               [=] HEADRACE_ANYWHERE(std::size_t i) { return surfels[rows[i]]; });
}

Side side_of(Context& context, const FramedCloud& framed) {
  // These give a range image pixels of about a degree.
  constexpr std::size_t view_points = 1U << 17U;
  const auto& [cloud, frame] = framed;
  const Buffer buffer = sample_points(context, cloud, frame);
  const auto points = buffer.as<Vector>();
  if (points.size() < least_planes) return {};
  const double extent =
      cloud.summary.spacing * frame.units[0] * std::sqrt(static_cast<double>(cloud.count));
  Surface surface = surface_of(context, points, extent);
  ScanSample sample{download_planes(context, surface),
                    download_some(context, points, view_points),
                    surface.voxel,
                    {},
                    frame.from_file({})};
  for (const Pose& station : cloud.layout->stations) {
    sample.stations.push_back(frame.from_file(station.eye));
  }
  return {std::move(surface), std::move(sample)};
}

void outline_both(Context& context, std::array<Side, 2>& sides) {
  const auto for_both = [&](auto work) {
    context.split(sides.size(), 1, [&](std::size_t i, std::size_t end) {
      for (; i < end; ++i) work(sides[i]);
    });
  };
  for_both([](Side& side) {
    side.view = view_from_station(side.sample);
    side.cell = outline_cell(side.sample);
  });
  // The work of correlating grows with the product of the outlines' sizes, which this keeps fixed.
  const double cell = std::sqrt(sides[0].cell * sides[1].cell);
  for_both([&](Side& side) { side.outline.emplace(side.sample, side.view, cell); });
  for (Side& side : sides) {
    if (side.view) orient_normals(context, side.surface, side.view->eye());
  }
}

/// Returns at least one candidate. `unmoved` is the pose in which the files' coordinates agree.
std::vector<Candidate> find_candidates(Context& context, const OutlinePair& pair,
                                       const RigidTransform& unmoved,
                                       const std::optional<RigidTransform>& guess) {
  constexpr double guess_angle = 20 * degree;
  const double guess_distance = pair.scan.radius / 4;
  const auto is_allowed = [&](const RigidTransform& pose) {
    return !guess || (angle_between(pose, *guess) < guess_angle &&
                      std::hypot(pose.shift[0] - guess->shift[0], pose.shift[1] - guess->shift[1]) <
                          guess_distance);
  };
  std::vector<RigidTransform> poses = propose_poses(context, pair.scan, pair.reference, is_allowed);
  // Bare ground proposes nothing, and laying it on the other's shows what is left open.
  poses.push_back(
      guess.value_or(composed(levelling(pair.scan.up), inverted(levelling(pair.reference.up)))));
  if (!guess && norm(unmoved.shift) < pair.scan.radius + pair.reference.radius) {
    poses.push_back(unmoved);
  }
  std::vector<Candidate> candidates = rank_poses(context, pair, poses);
  std::erase_if(candidates,
                [&](const Candidate& candidate) { return !is_allowed(candidate.pose); });
  if (candidates.empty()) candidates.push_back({poses.back()});
  return candidates;
}

}  // namespace

Alignment align(Context& context, const FramedCloud& scan, const FramedCloud& reference,
                const AlignOptions& options) {
  const RigidTransform unmoved{
      .shift = offset_between(scan.frame.from_file({}), reference.frame.from_file({}))};
  std::array sides = {side_of(context, scan), side_of(context, reference)};
  for (const int i : {0, 1}) {
    if (sides[i].sample.planes.size() >= least_planes) continue;
    return {{options.guess.value_or(unmoved), {}},
            0,
            std::string(i == 0 ? "the scan" : "the reference") +
                " has too few usable points on smooth surfaces to register"};
  }
  outline_both(context, sides);
  const OutlinePair pair{*sides[0].outline, *sides[1].outline};
  const std::vector<Candidate> candidates = find_candidates(context, pair, unmoved, options.guess);
  const Choice choice = choose(candidates, pair, options.guess);
  const SurfacePair surfaces{sides[0].surface, sides[1].surface, pair.tolerance(), pair.scan.cell,
                             max(pair.scan.radius, pair.reference.radius)};
  const Fit fit = refine_pose(context, surfaces, choice.best.pose);
  return {fit, choice.best.conflict_share(), doubt_about(choice, fit.residuals, options)};
}

}  // namespace headrace::points::registration
