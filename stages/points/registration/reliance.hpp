// Finds out whether a pose relies on one object, which may have moved between the scans.
#pragma once

#include <functional>
#include <optional>

#include "points/registration/least_squares.hpp"
#include "points/registration/patch.hpp"

namespace headrace::points::registration {

struct Reliance {
  Vector place;  ///< This is the middle of the object.
  /// Without the object the pose would move about this far. This is empty if nothing else holds the
  /// pose in some direction.
  std::optional<double> shift{};
};

/// Holds what some of the shared surfaces say about a pose.
struct Evidence {
  NormalEquations agreement;  ///< This is how firmly the planes that agree hold the pose.
  NormalEquations fit;        ///< These give the next step of the fit.
};

struct RelianceLimits {
  double object_gap;      ///< Faces that are further apart in the plan are of different objects.
  double widest_movable;  ///< A wider object is taken for a building, which stands still.
  double least_hold;      ///< A direction in which the agreement is weaker is open.
  double most_shift;      ///< Noise and distortion explain a shift up to this.
};

/// Leaves out each object in turn. Returns the one that the rest contradicts most, or else one that
/// alone holds a direction. `evidence_of` is given the rows of an object's `patches`.
std::optional<Reliance> find_reliance(
    std::span<const Patch> patches, const Evidence& all, const RelianceLimits& limits,
    const std::function<Evidence(std::vector<std::uint32_t>)>& evidence_of);

}  // namespace headrace::points::registration
