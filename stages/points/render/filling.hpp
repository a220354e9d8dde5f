// Fills the gaps between the points of one surface.
#pragma once

#include "points/render/splats.hpp"

namespace headrace::points {

/// Holds the nearest splat in each quadrant around an empty pixel. An entry has the float bits of
/// the squared distance in its upper half, and the splat's pixel in its lower half.
using Corners = std::array<std::uint64_t, 4>;

inline std::span<const Corners> find_corners(Context& context, const Camera camera,
                                             std::span<const Splat> splats) {
  constexpr float reach = 3;
  const auto corners = filled(context, splats.size(),
                              Corners{nothing_drawn, nothing_drawn, nothing_drawn, nothing_drawn});
  const auto offer = [=] HEADRACE_ANYWHERE(std::size_t own) {
    if (splats[own].spacing == 0) return;
    const Disc disc(camera, own, splats[own], reach);
    disc.for_pixels([&](std::size_t pixel, int column, int row) {
      const float x = disc.splat.column - (static_cast<float>(column) + 0.5F);
      const float y = disc.splat.row - (static_cast<float>(row) + 0.5F);
      const float squared = x * x + y * y;
      if (!splats[pixel].is_empty() || squared > (disc.radius + 1) * (disc.radius + 1)) return;
      const std::uint64_t distance = std::bit_cast<std::uint32_t>(squared);
      atomic_min(corners[pixel][(x < 0 ? 1 : 0) + (y < 0 ? 2 : 0)], distance << 32U | own);
    });
  };
  for_each(context, splats.size(), offer, 1024);
  return corners;
}

struct Filling {
  std::size_t model = 0;  ///< The colour is taken from this pixel.
  float range = 0;        ///< A range of 0 leaves the pixel empty.
};

/// A gap is filled only if it has points on all four sides, and those lie on one surface. So an
/// outline does not grow, and nothing is painted across a step in depth.
HEADRACE_ANYWHERE inline Filling fill_from(const Corners& corners, const Camera& camera,
                                           std::span<const Splat> splats) {
  constexpr float steepest = 8;
  std::uint64_t closest = nothing_drawn;
  float nearest = HUGE_VALF;
  float farthest = 0;
  float widest = 0;
  float weights = 0;
  float weighted = 0;
  for (const std::uint64_t corner : corners) {
    if (corner == nothing_drawn) return {};
    const auto bits = static_cast<std::uint32_t>(corner >> 32U);
    const float distance = sqrtf(std::bit_cast<float>(bits));
    const float range = splats[static_cast<std::uint32_t>(corner)].range;
    closest = headrace::min(closest, corner);
    nearest = headrace::min(nearest, range);
    farthest = headrace::max(farthest, range);
    widest = headrace::max(widest, distance);
    weights += 1 / distance;
    weighted += range / distance;
  }
  const float span = widest * nearest / (static_cast<float>(camera.size) / 2);
  if (farthest - nearest > headrace::min(steepest * span, nearest / 4)) return {};
  return {static_cast<std::uint32_t>(closest), weighted / weights};
}

}  // namespace headrace::points
