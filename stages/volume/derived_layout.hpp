// Makes the layout of a stage's result from that of its input.
#pragma once

#include <headrace/volume/layout.hpp>
#include <memory>
#include <vector>

namespace headrace::volume {

using SharedLayout = std::shared_ptr<const VolumeLayout>;

/// Returns the layout for values that are computed from the voxels, and so are no longer the labels
/// or the statistic that the file named. Vectors stay vectors.
inline SharedLayout with_new_values(const SharedLayout& layout) {
  if (layout->fourth_axis == FourthAxis::components) return layout;
  const auto result = std::make_shared<VolumeLayout>(*layout);
  result->meaning = {};
  return result;
}

/// Returns a copy of the layout without whatever is true only of its present grid.
inline VolumeLayout for_new_grid(VolumeLayout layout) {
  layout.nifti_qform.reset();
  std::erase_if(layout.meaning.segments, [](const auto& field) {
    return field.first.ends_with("_Extent") || field.first.ends_with("ExtentOffset");
  });
  return layout;
}

}  // namespace headrace::volume
