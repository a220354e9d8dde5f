// Defines viewpoints, and the pictures that points.project draws from them.
#pragma once

#include <headrace/points/layout.hpp>

namespace headrace {

/// One place to look from. It has one row, and no buffers.
struct HEADRACE_API Viewpoint : Batch {
  static constexpr DataType type{"viewpoint", "A place and a direction to look from", Weight::bulky,
                                 &Batch::type, built_in};

  Pose pose;
  bool has_eye = false;  ///< If this is false, the cloud's own standpoint is used.
  std::string reason;    ///< This says where the pose came from, such as "station 2".
  std::string folder;    ///< The pictures go into this folder of the result. It may be empty.
};

/// Holds six square 90° pictures from one viewpoint: front, left, back, right, up and down.
struct HEADRACE_API Views : Batch {
  static constexpr DataType type{"views", "Colour and range on the six faces of a cube",
                                 Weight::bulky, &Batch::type, built_in};
  static constexpr int faces = 6;
  using Colour = std::array<std::uint8_t, 3>;

  explicit Views(int its_size = 0) : size(its_size) {}

  auto colours() { return view<Colour>(0); }
  auto colours() const { return view<Colour>(0); }
  /// Returns each pixel's distance from the eye, which is NaN where nothing is drawn.
  auto ranges() { return view<float>(1); }
  auto ranges() const { return view<float>(1); }
  std::size_t face_pixels() const { return static_cast<std::size_t>(size) * size; }
  std::vector<std::size_t> row_bytes() const override {
    return {faces * face_pixels() * sizeof(Colour), faces * face_pixels() * sizeof(float)};
  }

  int size;
  Viewpoint from;
  std::string method;
  std::string colouring;
  std::string units;
  double leaf = 0;
};

}  // namespace headrace

namespace headrace::points {

inline constexpr std::array view_side_names = {"front", "left", "back", "right"};

/// Lists the views that points.write_views has written. It has one row, and no buffers.
struct HEADRACE_API ViewGallery : Batch {
  static constexpr DataType type{"gallery", "The views that were written, without their pixels",
                                 Weight::bulky, &Batch::type, built_in};

  std::vector<Views> views;
};

}  // namespace headrace::points
