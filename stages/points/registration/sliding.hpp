// Proposes poses that differ from a settled one by a shift along a straight line.
#pragma once

#include "points/registration/candidates.hpp"

namespace headrace::points::registration {

/// Returns the level direction near `rough` in which the outline's walls run.
Vector along_nearest_wall(const Outline& outline, const Vector& rough);

/// Returns the poses along `direction` in which faces across it meet, and others at even steps.
std::vector<RigidTransform> slide(const OutlinePair& pair, const RigidTransform& pose,
                                  const Vector& direction);

}  // namespace headrace::points::registration
