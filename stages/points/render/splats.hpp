// Defines splats: the point that each pixel shows, and the patch of surface that it stands for.
#pragma once

#include <headrace/points/octree.hpp>

#include "points/render/camera.hpp"

namespace headrace::points {

struct alignas(16) Splat {
  constexpr bool is_empty() const { return range == 0; }

  float column;  ///< The point falls here within its face, to a fraction of a pixel.
  float row;
  float range;
  float spacing;  ///< This is the local point spacing, or 0 for an isolated point.
};

/// Estimates the local point spacing from the smallest octree node that holds enough points.
HEADRACE_ANYWHERE inline float spacing_at(const OctreeView& tree, const Vector& point) {
  constexpr std::uint32_t enough = 8;
  constexpr int most_levels = 3;
  const std::uint64_t code = tree.grid.code_of(point);
  if (code == tree.grid.outside()) return 0;
  for (int level = 0; level <= headrace::min(most_levels, tree.grid.depth); ++level) {
    const std::uint32_t count = tree.count_in_node(code, level);
    if (count >= enough) {
      return static_cast<float>(tree.grid.edge * (1U << level) / sqrt(static_cast<double>(count)));
    }
    if (level == most_levels - 1 && count == 1) break;
  }
  return 0;
}

inline std::span<Splat> make_splats(Context& context, const Camera camera, const OctreeView tree,
                                    std::span<const Vector> positions,
                                    std::span<const std::uint64_t> nearest) {
  const auto splats = context.scratch<Splat>(nearest.size());
  const auto make = [=] HEADRACE_ANYWHERE(std::size_t pixel) {
    splats[pixel] = {};
    if (nearest[pixel] == nothing_drawn) return;
    const Vector point = positions[static_cast<std::uint32_t>(nearest[pixel])];
    const Vector v = camera.local(point);
    const FaceCoordinates at = seen_from(camera.face_of(pixel), v);
    splats[pixel] = {static_cast<float>(camera.column_of(at)),
                     static_cast<float>(camera.row_of(at)), Camera::range_of(v),
                     spacing_at(tree, point)};
  };
  for_each(context, splats.size(), make, 4096);
  return splats;
}

/// A disc on the picture around one splat.
struct Disc {
  /// The radius is `spacings` point spacings, but at least 1.5 pixels. It is capped at a sixteenth
  /// of a larger picture.
  HEADRACE_ANYWHERE Disc(const Camera& its_camera, std::size_t pixel, const Splat& its_splat,
                         float spacings)
      : camera(its_camera), splat(its_splat), face(its_camera.face_of(pixel)) {
    const float half = static_cast<float>(camera.size) / 2;
    const float right = splat.column / half - 1;
    const float down = splat.row / half - 1;
    pixel_length = splat.range / (half * sqrtf(1 + right * right + down * down));
    radius = clamp(spacings * splat.spacing / pixel_length, 1.5F, headrace::max(half / 8, 1.5F));
  }

  /// Calls `visit(pixel, column, row)` for the pixels of the square around it.
  template <class Visit>
  HEADRACE_ANYWHERE void for_pixels(Visit visit) const {
    const auto first = [&](float at) {
      return headrace::max(static_cast<int>(floorf(at - radius)), -Camera::border);
    };
    const auto last = [&](float at) {
      return headrace::min(static_cast<int>(floorf(at + radius)), camera.size + Camera::border - 1);
    };
    for (int row = first(splat.row); row <= last(splat.row); ++row) {
      for (int column = first(splat.column); column <= last(splat.column); ++column) {
        visit(camera.pixel(face, column, row), column, row);
      }
    }
  }

  const Camera& camera;
  Splat splat;
  int face;
  float pixel_length;  ///< A pixel spans this length at the splat, in the cloud's units.
  float radius;        ///< The radius is in pixels.
};

}  // namespace headrace::points
