// Does arithmetic on the positions and directions of frames.
#pragma once

#include <cmath>
#include <headrace/error.hpp>

#include "../dicom_file.hpp"

namespace headrace::dicom {

inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline Vector scaled(const Vector& vector, double factor) {
  return {vector[0] * factor, vector[1] * factor, vector[2] * factor};
}

inline Vector added(const Vector& a, const Vector& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

inline Vector difference(const Vector& a, const Vector& b) { return added(a, scaled(b, -1)); }

inline double length_of(const Vector& vector) { return std::sqrt(dot(vector, vector)); }

inline Vector normal_of(const Frame& frame) {
  const auto& [a, b] = frame.axes;
  const Vector cross = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                        a[0] * b[1] - a[1] * b[0]};
  if (!(std::abs(dot(cross, cross) - 1) < 0.02)) throw Error("the slices' orientation is broken");
  return scaled(cross, 1 / std::sqrt(dot(cross, cross)));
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
