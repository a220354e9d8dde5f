#pragma once

#include <headrace/points.hpp>

namespace headrace::points {

inline constexpr std::array side_names = {"front", "left", "back", "right"};

/// It has one row, and no buffers.
struct Gallery : Batch {
  static constexpr DataType type{"gallery", "The views that were written, without their pixels",
                                 Weight::bulky, &Batch::type};

  std::vector<Views> views;
};

}  // namespace headrace::points
