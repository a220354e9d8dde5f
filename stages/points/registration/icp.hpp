// Refines a pose by iterating closest points (ICP), and measures its fit, on the stage's device.
#pragma once

#include "points/registration/registration.hpp"
#include "points/registration/reliance.hpp"
#include "points/registration/surfels.hpp"

namespace headrace::points::registration {

struct SurfacePair {
  const Surface& scan;
  const Surface& reference;
  double tolerance;  ///< The first pose brings the shared surfaces about this close.
  double cell;       ///< This is the side of the outlines' cells.
  double radius;     ///< This is the radius of the larger scan.
};

struct Fit {
  RigidTransform pose;
  Residuals residuals;
  std::optional<Reliance> reliance{};
};

Fit refine_pose(Context& context, const SurfacePair& pair, RigidTransform pose);

}  // namespace headrace::points::registration
