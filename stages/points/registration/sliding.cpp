#include "points/registration/sliding.hpp"

#include <algorithm>

namespace headrace::points::registration {
namespace {

/// Returns the features that a slide along `direction` moves off their own planes.
std::vector<Patch> faces_across(const Outline& outline, const RigidTransform& pose,
                                const Vector& direction) {
  constexpr double least_cosine = 0.25;
  constexpr std::size_t most_faces = 1500;
  std::vector<Patch> faces;
  for (const Patch& feature : outline.features()) {
    const Patch moved = feature.moved_by(pose);
    if (std::abs(dot(moved.normal, direction)) > least_cosine) faces.push_back(moved);
    if (faces.size() == most_faces) break;
  }
  return faces;
}

/// Returns, in order, each distance that lays a face of the scan on one of the reference.
std::vector<double> meeting_distances(const OutlinePair& pair, const RigidTransform& pose,
                                      const Vector& direction) {
  constexpr double least_cosine = 0.99;
  const std::vector<Patch> targets = faces_across(pair.reference, {}, direction);
  std::vector<double> distances;
  for (const Patch& face : faces_across(pair.scan, pose, direction)) {
    for (const Patch& target : targets) {
      const Vector offset = offset_between(face.position, target.position);
      if (dot(offset, offset) - squared(dot(offset, direction)) > squared(pair.scan.cell) ||
          !face.is_parallel_to(target) ||
          std::abs(dot(face.normal, target.normal)) < least_cosine) {
        continue;
      }
      const Vector normal = face.mean_normal(target);
      distances.push_back(dot(normal, offset) / dot(normal, direction));
    }
  }
  std::ranges::sort(distances);
  return distances;
}

/// Returns the middles of the fullest windows of some sorted values, which do not overlap.
std::vector<double> modes_of(const std::vector<double>& values, double width) {
  constexpr std::size_t most_modes = 24;
  std::vector<std::pair<std::size_t, double>> windows;
  for (std::size_t first = 0, last = 0; last < values.size(); ++last) {
    while (values[last] - values[first] > width) ++first;
    if (last > first) windows.emplace_back(last - first, values[(first + last) / 2]);
  }
  std::ranges::sort(windows, std::greater());
  std::vector<double> modes;
  for (const auto& window : windows) {
    const auto adjoins = [&](double mode) { return std::abs(mode - window.second) < 2 * width; };
    if (std::ranges::none_of(modes, adjoins)) modes.push_back(window.second);
    if (modes.size() == most_modes) break;
  }
  return modes;
}

}  // namespace

Vector along_nearest_wall(const Outline& outline, const Vector& rough) {
  Vector across = cross_product(rough, outline.up);
  for (const double window : {44, 20, 8, 3}) {
    const double least_cosine = std::cos(window * degree);
    Vector sum = across;
    for (const Patch& patch : outline.features()) {
      if (std::abs(dot(patch.normal, across)) > least_cosine) {
        sum = added(sum, facing(patch.normal, across));
      }
    }
    across = normalised(sum);
  }
  return normalised(cross_product(outline.up, across));
}

std::vector<RigidTransform> slide(const OutlinePair& pair, const RigidTransform& pose,
                                  const Vector& direction) {
  constexpr int steps = 12;  // There are this many on each side.
  std::vector<double> distances =
      modes_of(meeting_distances(pair, pose, direction), 2 * pair.tolerance());
  // Scans that share no such face fit anywhere along a stretch, which the even steps find.
  const double centred = -dot(pose.shift, direction);
  for (int step = -steps; step <= steps; ++step) {
    distances.push_back(centred + (pair.scan.radius + pair.reference.radius) * step / steps);
  }
  std::vector<RigidTransform> poses;
  poses.reserve(distances.size());
  for (const double distance : distances) {
    poses.push_back({.axes = pose.axes, .shift = added(pose.shift, scaled(direction, distance))});
  }
  return poses;
}

}  // namespace headrace::points::registration
