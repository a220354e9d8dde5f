// A filter's size is given by one of two options, such as sigma in voxels or sigma_mm.
#pragma once

#include <headrace/error.hpp>
#include <headrace/option.hpp>
#include <headrace/volume/layout.hpp>
#include <string>

namespace headrace::volume {

/// A size of 0 voxels counts as none, so that a pipeline can make it the default.
inline void require_one_unit(const OptionalNumber& in_voxels, const OptionalNumber& in_mm) {
  if ((*in_voxels).value_or(0) == 0 || !*in_mm) return;
  throw Error("give " + in_voxels.spec.name + " or " + in_mm.spec.name + ", and not both");
}

/// Returns the length in voxels along x, y and z, which is 1 if neither option is given. Throws if
/// one is above the limit of `in_voxels`.
inline Vector voxels_along_axes(const OptionalNumber& in_voxels, const OptionalNumber& in_mm,
                                const VolumeLayout& layout) {
  const std::optional<double> millimetres = *in_mm;
  if (millimetres && !layout.has_spacing) {
    throw Error("the file gives no spacing for " + in_mm.spec.name +
                "; --set spacing=X,Y,Z, or give " + in_voxels.spec.name);
  }
  const auto limit = static_cast<int>(in_voxels.spec.limits.most.value_or(0));
  Vector voxels{};
  for (int axis = 0; axis < 3; ++axis) {
    voxels[axis] = millimetres ? *millimetres / (layout.spacing[axis] * layout.unit_in_mm)
                               : (*in_voxels).value_or(1);
    if (!(voxels[axis] <= limit)) {
      throw Error(in_mm.spec.name + " is more than the limit of " + std::to_string(limit) +
                  " voxels along " + "xyz"[axis]);
    }
  }
  return voxels;
}

}  // namespace headrace::volume
