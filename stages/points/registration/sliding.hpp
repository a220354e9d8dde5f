// Proposes poses that differ from a settled one by a shift along a straight line.
#pragma once

#include "points/registration/candidates.hpp"

namespace headrace::points::registration {

/// Returns the poses along `direction` in which faces across it meet, and others at even steps.
std::vector<RigidTransform> slide(const OutlinePair& pair, const RigidTransform& pose,
                                  const Vector& direction);

}  // namespace headrace::points::registration
