// Makes the layout of a stage's result from that of its input.
#pragma once

#include <headrace/volume/layout.hpp>
#include <memory>
#include <vector>

namespace headrace::volume {

using SharedLayout = std::shared_ptr<const VolumeLayout>;

inline constexpr int nifti_label_intent = 1002;

/// Returns whether the file says that its voxels are labels.
inline bool holds_labels(const VolumeLayout& layout) {
  constexpr int nifti_atlas_intent = 1003;
  const VoxelMeaning& meaning = layout.meaning;
  return meaning.nifti_intent == nifti_label_intent || meaning.nifti_intent == nifti_atlas_intent ||
         !meaning.segments.empty();
}

/// Returns the layout for values that are computed from the voxels, and so are no longer the labels
/// or the statistic that the file named. Vectors stay vectors.
inline SharedLayout with_new_values(const SharedLayout& layout) {
  if (layout->fourth_axis == FourthAxis::components) return layout;
  const auto result = std::make_shared<VolumeLayout>(*layout);
  result->meaning = {};
  // Some programs read only the qform, so the writer makes one if the input had none.
  auto& transforms = result->nifti_transforms;
  if (transforms && transforms->qform.space <= 0) transforms.reset();
  return result;
}

/// Returns the layout for new labels on the same grid.
inline SharedLayout as_labels(const VolumeLayout& layout) {
  const auto result = std::make_shared<VolumeLayout>(layout);
  result->meaning = {nifti_label_intent, {}, {}};
  if (layout.fourth_axis == FourthAxis::components) result->fourth_axis = FourthAxis::series;
  result->nrrd_kind.clear();
  result->measurement_frame.reset();
  return result;
}

/// Returns a copy of the layout without whatever is true only of its present grid.
inline VolumeLayout for_new_grid(VolumeLayout layout) {
  layout.nifti_transforms.reset();
  std::erase_if(layout.meaning.segments, [](const auto& field) {
    return field.first.ends_with("_Extent") || field.first.ends_with("ExtentOffset");
  });
  return layout;
}

}  // namespace headrace::volume
