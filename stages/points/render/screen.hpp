// Defines the pixels that points are drawn into, and the splats that stand for those points.
#pragma once

#include <bit>
#include <cmath>
#include <headrace/parallel.hpp>

#include "points/render/pixel_set.hpp"

namespace headrace::points {

/// A splat is the point that a pixel shows, with the patch of surface that it stands for.
struct alignas(16) Splat {
  constexpr bool is_empty() const { return range <= 0; }
  constexpr bool is_hidden() const { return range < 0; }

  float column;  ///< The point falls here within its face, to a fraction of a pixel.
  float row;
  float range;    ///< This is 0 if there is no point, and negated if a surface hides the point.
  float spacing;  ///< This is the local point spacing, or 0 for an isolated point.
};

/// A depth buffer's entry has a depth above an index. So the minimum is the nearest point, and of
/// equally near ones the first.
HEADRACE_ANYWHERE inline std::uint64_t depth_entry(float depth, std::size_t index) {
  return std::uint64_t{std::bit_cast<std::uint32_t>(depth)} << 32U | index;
}
constexpr std::uint32_t index_of(std::uint64_t entry) { return static_cast<std::uint32_t>(entry); }
inline constexpr std::uint64_t nothing_drawn = ~std::uint64_t{0};

struct ScreenPlace {
  int face;
  int column;
  int row;
};

/// A screen holds one or more pictures of one size, which are called faces.
struct Screen {
  /// This many pixels around each picture let a surface hide points right up to the picture's edge.
  static constexpr int border = 8;

  constexpr int pitch() const { return width + 2 * border; }
  constexpr std::size_t face_pixels() const {
    return static_cast<std::size_t>(pitch()) * (height + 2 * border);
  }
  constexpr std::size_t pixels() const { return faces * face_pixels(); }
  constexpr std::size_t pixel(int face, int column, int row) const {
    return face * face_pixels() + static_cast<std::size_t>(row + border) * pitch() + column +
           border;
  }
  constexpr int face_of(std::size_t pixel) const {
    return static_cast<int>(static_cast<std::uint32_t>(pixel) /
                            static_cast<std::uint32_t>(face_pixels()));
  }
  /// Returns the place of a pixel of the finished pictures, which have no border.
  constexpr ScreenPlace place_of(std::size_t picture_pixel) const {
    const auto index = static_cast<int>(picture_pixel);
    return {index / width / height, index % width, index / width % height};
  }

  constexpr bool is_orthographic() const { return pixel_size > 0; }
  /// In perspective, the field of view is 90°, so the focal length is this many pixels.
  constexpr float half() const { return static_cast<float>(headrace::max(width, height)) / 2; }
  /// Returns the length that a pixel spans at a splat, in the cloud's units.
  HEADRACE_ANYWHERE float pixel_length(const Splat& splat) const {
    if (is_orthographic()) return pixel_size;
    const float right = splat.column / half() - 1;
    const float down = splat.row / half() - 1;
    return splat.range / (half() * sqrtf(1 + right * right + down * down));
  }

  int width;
  int height;
  int faces = 1;
  float pixel_size = 0;  ///< This is 0 in perspective.
};

/// A disc on the picture around one splat.
struct Disc {
  /// The radius is `spacings` point spacings, but at least 1.5 pixels. It is capped at a sixteenth
  /// of a larger picture.
  HEADRACE_ANYWHERE Disc(const Screen& its_screen, std::size_t pixel, const Splat& its_splat,
                         float spacings)
      : screen(its_screen),
        splat(its_splat),
        face(its_screen.face_of(pixel)),
        pixel_length(its_screen.pixel_length(its_splat)),
        radius(clamp(spacings * splat.spacing / pixel_length, 1.5F,
                     headrace::max(screen.half() / 8, 1.5F))) {}

  /// Calls `visit(pixel)` for those of `pixels` that lie in the square around it.
  template <class Visit>
  HEADRACE_ANYWHERE void for_pixels(const SomePixels& pixels, Visit visit) const {
    const auto first = [&](float at) {
      return headrace::max(static_cast<int>(floorf(at - radius)), -Screen::border);
    };
    const auto last = [&](float at, int size) {
      return headrace::min(static_cast<int>(floorf(at + radius)), size + Screen::border - 1);
    };
    const int left = first(splat.column);
    const int right = last(splat.column, screen.width);
    const int bottom = last(splat.row, screen.height);
    for (int row = first(splat.row); row <= bottom; ++row) {
      const std::size_t start = screen.pixel(face, left, row);
      pixels.visit(start, start + headrace::max(right - left + 1, 0), visit);
    }
  }

  /// Calls `visit(pixel, x, y)` for those of `pixels` whose centres it covers, with their offsets
  /// from it.
  template <class Pixels, class Visit>
  HEADRACE_ANYWHERE void for_centres(const Pixels& pixels, Visit visit) const {
    const auto first = [&](float at) {
      return headrace::max(static_cast<int>(ceilf(at - 0.5F)), -Screen::border);
    };
    const auto last = [&](float at, int size) {
      return headrace::min(static_cast<int>(floorf(at - 0.5F)), size + Screen::border - 1);
    };
    const int bottom = last(splat.row + radius, screen.height);
    for (int row = first(splat.row - radius); row <= bottom; ++row) {
      const float y = static_cast<float>(row) + 0.5F - splat.row;
      const float across = sqrtf(headrace::max(radius * radius - y * y, 0.0F));
      const int left = first(splat.column - across);
      const int right = last(splat.column + across, screen.width);
      const std::size_t start = screen.pixel(face, left, row);
      pixels.visit(start, start + headrace::max(right - left + 1, 0), [&](std::size_t pixel) {
        const int column = left + static_cast<int>(pixel - start);
        visit(pixel, static_cast<float>(column) + 0.5F - splat.column, y);
      });
    }
  }

  Screen screen;
  Splat splat;
  int face;
  float pixel_length;  ///< A pixel spans this length at the splat, in the cloud's units.
  float radius;        ///< The radius is in pixels.
};

}  // namespace headrace::points
