// Spreads each splat over the pixels around it, so that a surface has no cracks.
//
// A splat has a solid core about as wide as the local spacing. Where cores overlap, the nearer one
// wins. A pixel outside all cores takes the closest splat, but only if splats surround it. So gaps
// close, while an outline grows by no more than a core.
#pragma once

#include "points/render/screen.hpp"

namespace headrace::points {

/// Limits the radius of cores, in pixels.
struct CoreSize {
  /// An isolated point has no spacing, and would like a radius of one pixel.
  HEADRACE_ANYWHERE float radius_for(const Disc& disc) const {
    // Cores of this many spacings just cover a square grid of points.
    constexpr float spacings = 0.71F;
    const float wanted = spacings * disc.splat.spacing / disc.pixel_length;
    return clamp(wanted > 0 ? wanted : 1, least, most);
  }

  float least = 0;
  float most = 0;
};

/// Sets the owner of each pixel in a core: a depth entry whose index is the splat's pixel.
inline void draw_cores(Context& context, const Screen screen, std::span<const Splat> splats,
                       const CoreSize cores, std::span<std::uint64_t> owners) {
  // A core is a cone of this slope, so that on a slanting surface each point keeps its own patch.
  constexpr float slope = 6;
  const auto draw = [=] HEADRACE_ANYWHERE(std::size_t own) {
    if (splats[own].is_empty()) return;
    Disc disc(screen, own, splats[own], 0);
    disc.radius = cores.radius_for(disc);
    atomic_min(owners[own], depth_entry(disc.splat.range, own));
    if (disc.radius <= 0.5F) return;
    disc.for_centres(AllPixels(), [&](std::size_t pixel, float x, float y) {
      const float aside = sqrtf(x * x + y * y) * disc.pixel_length;
      atomic_min(owners[pixel], depth_entry(disc.splat.range + slope * aside, own));
    });
  };
  for_each(context, splats.size(), draw, 4096);
}

/// Returns the bit of a direction's octant. Neighbouring octants have neighbouring bits.
HEADRACE_ANYWHERE inline std::uint32_t octant_bit(float x, float y) {
  const unsigned below = y < 0 ? 1 : 0;
  const unsigned odd_quadrant = below ^ (x < 0 ? 1U : 0U);
  return 1U << (4 * below + 2 * odd_quadrant + (odd_quadrant ^ (fabsf(y) > fabsf(x) ? 1U : 0U)));
}

/// Half of the circle holds at least three whole octants.
constexpr bool leaves_no_half_free(std::uint32_t octants) {
  const std::uint32_t free = ~(octants | octants << 8U);
  return (free & free >> 1U & free >> 2U & 0xFFU) == 0;
}

/// Random sampling leaves a few pixels just short of being surrounded, among others that are.
HEADRACE_ANYWHERE inline bool is_pinhole(std::span<const std::uint32_t> octants, std::size_t pixel,
                                         std::size_t pitch) {
  constexpr std::size_t away = 2;
  if (pixel < away * pitch || pixel + away * pitch >= octants.size()) return false;
  return leaves_no_half_free(octants[pixel - away]) && leaves_no_half_free(octants[pixel + away]) &&
         leaves_no_half_free(octants[pixel - away * pitch]) &&
         leaves_no_half_free(octants[pixel + away * pitch]);
}

/// Gives an owner to the pixels that have none, but have splats all around them.
inline void close_gaps(Context& context, const Screen screen, std::span<const Splat> splats,
                       std::span<std::uint64_t> owners) {
  constexpr float reach = 3;
  constexpr float hidden_reach = 2;
  Buffer entries = context.buffer<std::uint64_t>(owners.size());
  Buffer bits = context.buffer<std::uint32_t>(owners.size());
  const auto closest = entries.as<std::uint64_t>();
  const auto octants = bits.as<std::uint32_t>();
  fill(context, closest, nothing_drawn);
  fill(context, octants, 0U);
  const Buffer words = pixels_where(
      context, owners.size(),
      [=] HEADRACE_ANYWHERE(std::size_t pixel) { return owners[pixel] == nothing_drawn; });
  const SomePixels gaps{words.as<std::uint32_t>()};
  const auto offer = [=] HEADRACE_ANYWHERE(std::size_t own) {
    Splat splat = splats[own];
    if (splat.spacing == 0) return;
    // A hidden point is not shown, but it proves that there is a surface in its place.
    const bool is_hidden = splat.is_hidden();
    if (is_hidden && owners[own] != nothing_drawn) return;
    splat.range = fabsf(splat.range);
    const Disc disc(screen, own, splat, is_hidden ? hidden_reach : reach);
    disc.for_centres(gaps, [&](std::size_t pixel, float x, float y) {
      if (!is_hidden) atomic_min(closest[pixel], depth_entry(x * x + y * y, own));
      atomic_or(octants[pixel], octant_bit(x, y));
    });
  };
  for_each(context, splats.size(), offer, 1024);
  for_each(context, owners.size(), [=] HEADRACE_ANYWHERE(std::size_t pixel) {
    if (owners[pixel] != nothing_drawn) octants[pixel] = 0xFFU;
  });
  const auto pitch = static_cast<std::size_t>(screen.pitch());
  for_each(context, owners.size(), [=] HEADRACE_ANYWHERE(std::size_t pixel) {
    if (closest[pixel] == nothing_drawn) return;
    if (leaves_no_half_free(octants[pixel]) || is_pinhole(octants, pixel, pitch)) {
      owners[pixel] = closest[pixel];
    }
  });
}

}  // namespace headrace::points
