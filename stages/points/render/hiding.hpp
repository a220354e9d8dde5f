// Marks the points that a surface hides from the camera.
//
// A ray passes through a surface if that surface's points surround it: seen along the ray, no half
// of the circle is free of them. This needs no plane, so it holds at corners, on poles and in
// foliage. An edge does not grow, since beside it one half is free. Nor does a wall hide itself at
// a grazing angle, or a stray point hide anything, for the same reason.
#pragma once

#include <headrace/points/octree.hpp>

#include "points/render/camera.hpp"

namespace headrace::points {

/// Points count together only if they are about equally far in front of the hidden one. Else a
/// wall on its left and the ground below it would seem to be one surface.
inline constexpr int depth_layers = 12;
using OccluderSectors = std::array<std::uint32_t, depth_layers>;

/// Returns the bit of a direction's sector, of 32. Opposite directions are 16 bits apart. It uses
/// no trigonometry, which would round differently on each device.
HEADRACE_ANYWHERE inline std::uint32_t sector_bit(float x, float y) {
  const float slope = y / (fabsf(x) + fabsf(y) + 1e-20F);
  return 1U << (static_cast<unsigned>(8 * (x >= 0 ? 1 + slope : 3 - slope)) & 31U);
}

/// Returns whether the occupied sectors leave no half of the circle free. A half is 16 sectors, but
/// points on its two ends take one each.
constexpr bool surrounds(std::uint32_t sectors) {
  const auto turned = [](std::uint32_t bits, int by) { return bits << by | bits >> (32 - by); };
  std::uint32_t free = ~sectors;  // In the end, this marks where 14 free sectors in a row start.
  for (const int by : {1, 2, 4, 6}) free &= turned(free, by);
  return free == 0;
}

/// Records a splat as an occluder of the splats that lie near it in the picture and further away.
HEADRACE_ANYWHERE inline void cover(const Disc& disc, std::span<const Splat> splats,
                                    const SomePixels& drawn, std::span<OccluderSectors> occluders) {
  // An occluder must be nearer by a fair share of its sideways offset, and by more than the noise.
  constexpr float steepness = 0.3F;
  const float noise = 0.4F * disc.splat.spacing;
  disc.for_pixels(drawn, [&](std::size_t pixel) {
    const Splat target = splats[pixel];
    const float behind = target.range - disc.splat.range - noise;
    const float x = disc.splat.column - target.column;
    const float y = disc.splat.row - target.row;
    const float aside = x * x + y * y;
    const float cone = behind / (steepness * disc.pixel_length);
    if (aside > headrace::min(disc.radius * disc.radius, behind > 0 ? cone * cone : -1)) return;
    int layer = 0;
    for (float top = 0.004F * target.range; behind > top && layer < depth_layers - 1; top *= 1.7F) {
      ++layer;
    }
    atomic_or(occluders[pixel][layer], sector_bit(x, y));
  });
}

/// A disc of this many spacings holds some fifty points, which seldom leave half of it free.
inline constexpr float wall_reach = 4;
/// From above, little lies behind a surface, and the wider reach would thin out sparse trees.
inline constexpr float roof_reach = 2.3F;

/// Each splat covers a disc of `reach` spacings, or up to `wall_reach` while that is a few pixels.
inline void hide_behind_surfaces(Context& context, const Screen screen, std::span<Splat> splats,
                                 float reach) {
  Buffer working = context.buffer<OccluderSectors>(splats.size());
  const auto occluders = working.as<OccluderSectors>();
  // Only pixels with a splat are ever used, so the memory of an empty sky is not touched.
  for_each(context, splats.size(), [=] HEADRACE_ANYWHERE(std::size_t pixel) {
    if (!splats[pixel].is_empty()) occluders[pixel] = {};
  });
  const Buffer words =
      pixels_where(context, splats.size(),
                   [=] HEADRACE_ANYWHERE(std::size_t pixel) { return !splats[pixel].is_empty(); });
  const SomePixels drawn{words.as<std::uint32_t>()};
  const auto cover_others = [=] HEADRACE_ANYWHERE(std::size_t pixel) {
    constexpr float few_pixels = 4;
    if (splats[pixel].spacing == 0) return;
    Disc disc(screen, pixel, splats[pixel], wall_reach);
    const float narrow = reach * disc.splat.spacing / disc.pixel_length;
    disc.radius = headrace::min(disc.radius, headrace::max(narrow, few_pixels));
    cover(disc, splats, drawn, occluders);
  };
  for_each(context, splats.size(), cover_others, 1024);
  for_each(context, splats.size(), [=] HEADRACE_ANYWHERE(std::size_t pixel) {
    if (splats[pixel].is_empty()) return;
    const OccluderSectors& layers = occluders[pixel];
    for (int layer = 1; layer < depth_layers; ++layer) {
      if (!surrounds(layers[layer - 1] | layers[layer])) continue;
      splats[pixel].range = -splats[pixel].range;
      return;
    }
  });
}

/// Implements `method: leaf`, which is the published method. A ray goes to the nearest leaf centre
/// in each pixel, and the leaves that the rays hit first are drawn whole. Rows beyond
/// `positions` are left out.
inline void draw_first_leaves(Context& context, const Camera camera, const Octree& octree,
                              std::span<const Vector> positions, std::span<std::uint64_t> nearest) {
  const OctreeView tree(octree);
  const auto order = octree.order();
  const auto centres = filled(context, nearest.size(), nothing_drawn);
  const auto seen = filled<std::uint32_t>(context, tree.keys.size(), 0);
  for_each(context, tree.keys.size(), [=] HEADRACE_ANYWHERE(std::size_t leaf) {
    camera.draw(tree.grid.centre_of(tree.keys[leaf]), static_cast<std::uint32_t>(leaf), centres);
  });
  const auto cast = [=] HEADRACE_ANYWHERE(std::size_t pixel) {
    if (centres[pixel] == nothing_drawn) return;
    const Vector centre = tree.grid.centre_of(tree.keys[index_of(centres[pixel])]);
    const Vector& eye = camera.eye;
    const OctreeHit hit =
        tree.first_hit(eye, {centre[0] - eye[0], centre[1] - eye[1], centre[2] - eye[2]});
    if (hit.leaf >= 0) atomic_or(seen[hit.leaf], 1);
  };
  for_each(context, centres.size(), cast, 1024);
  const auto draw_leaf = [=] HEADRACE_ANYWHERE(std::size_t leaf) {
    if (seen[leaf] == 0) return;
    for (std::uint32_t i = tree.starts[leaf]; i < tree.starts[leaf + 1]; ++i) {
      if (order[i] < positions.size()) camera.draw(positions[order[i]], order[i], nearest);
    }
  };
  for_each(context, tree.keys.size(), draw_leaf, 4096);
}

}  // namespace headrace::points
