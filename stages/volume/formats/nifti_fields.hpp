// Says what the numbers in a NIfTI header mean.
#pragma once

#include <nifti2_io.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <headrace/vector_math.hpp>
#include <headrace/volume/layout.hpp>

namespace headrace::volume {

inline constexpr std::array<int, 10> nifti_types = {DT_UINT8,   DT_INT8,   DT_UINT16, DT_INT16,
                                                    DT_UINT32,  DT_INT32,  DT_UINT64, DT_INT64,
                                                    DT_FLOAT32, DT_FLOAT64};
/// A unit's length in millimetres, indexed by its NIfTI code. An unknown unit counts as 1 mm.
inline constexpr std::array<double, 8> millimetres = {1, 1000, 1, 0.001, 1, 1, 1, 1};

inline bool are_orthogonal(const std::array<Vector, 3>& axes) {
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    return std::abs(dot(axes[axis], axes[(axis + 1) % 3])) < 1e-4;
  });
}

/// Holds the position that one of a header's two transforms gives.
struct NiftiPlace {
  Vector origin{};
  std::array<Vector, 3> axes{};  ///< These are unit vectors.
};

inline NiftiPlace place_of(const NiftiQform& qform) {
  const auto [b, c, d] = qform.quaternion;
  const nifti_dmat44 matrix = nifti_quatern_to_dmat44(b, c, d, 0, 0, 0, 1, 1, 1, qform.handedness);
  NiftiPlace place{qform.offset};
  for (int i = 0; i < 3; ++i) place.axes[i] = {matrix.m[0][i], matrix.m[1][i], matrix.m[2][i]};
  return place;
}

/// Returns whether the two transforms put the voxels in the same places.
inline bool do_agree(const NiftiQform& qform, const NiftiSform& sform) {
  // A float32 quaternion gives a direction only to about 0.001 when the rotation is near 180°.
  constexpr double direction_tolerance = 0.01;
  const auto distance = [](const Vector& a, const Vector& b, double factor) {
    return std::hypot(a[0] - b[0] * factor, a[1] - b[1] * factor, a[2] - b[2] * factor);
  };
  const NiftiPlace place = place_of(qform);
  return distance(sform.columns[3], place.origin, 1) <= 0.1 * std::ranges::min(sform.pixdim) &&
         std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
           return distance(sform.columns[axis], place.axes[axis], sform.pixdim[axis]) <=
                  direction_tolerance * sform.pixdim[axis];
         });
}

}  // namespace headrace::volume
