// Compares the directions and spacings of frames.
#pragma once

#include <cmath>
#include <headrace/error.hpp>
#include <headrace/vector_math.hpp>

#include "../dicom_file.hpp"

namespace headrace::dicom {

inline Vector normal_of(const Frame& frame) {
  const Vector cross = cross_product(frame.axes[0], frame.axes[1]);
  if (!(std::abs(dot(cross, cross) - 1) < 0.02)) throw Error("the slices' orientation is broken");
  return normalised(cross);
}

inline bool have_same_pixel_spacing(const Frame& a, const Frame& b) {
  return std::abs(a.spacing[0] / b.spacing[0] - 1) < 1e-4 &&
         std::abs(a.spacing[1] / b.spacing[1] - 1) < 1e-4;
}

inline bool have_same_orientation(const Frame& a, const Frame& b) {
  for (int i = 0; i < 6; ++i) {
    if (std::abs(a.axes[i / 3][i % 3] - b.axes[i / 3][i % 3]) > 1e-3) return false;
  }
  return true;
}

}  // namespace headrace::dicom
