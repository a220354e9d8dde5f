// Finds what a volume has that an output format has no place for.
#pragma once

#include <string>
#include <vector>

#include "volume/formats/header_fields.hpp"
#include "volume/formats/nifti_fields.hpp"

namespace headrace::volume {

/// Returns whether the input was NIfTI, and placed the voxels differently in two spaces.
inline bool has_second_position(const VolumeLayout& layout) {
  if (!layout.nifti_transforms) return false;
  const auto& [qform, sform] = *layout.nifti_transforms;
  return qform.space > 0 && sform.space > 0 && qform.space != sform.space &&
         !do_agree(qform, sform);
}

/// Returns a name for each thing that a file of `format`, such as "nii", loses.
inline std::vector<std::string> not_kept_by(const std::string& format, const VolumeLayout& layout) {
  const bool is_npy = format == "npy";
  const bool is_nifti = format.starts_with("nii");
  const bool is_nrrd = format == "nrrd" || format == "nhdr";
  const bool has_special_kind = has_channels(layout) && !layout.nrrd_kind.empty() &&
                                layout.nrrd_kind != "list" && layout.nrrd_kind != "vector";
  std::vector<std::string> lost;
  if (is_npy && layout.has_spacing) lost.emplace_back("the spacing, origin or orientation");
  // Labels that were made from a bare array have an intent too, which nobody will miss.
  if (is_npy && layout.has_spacing && layout.meaning.nifti_intent != 0) {
    lost.emplace_back("NIfTI's intent");
  }
  if ((is_npy || is_nifti) && !layout.meaning.segments.empty()) {
    lost.emplace_back("the segments' names and other fields");
  }
  if (!is_nrrd && has_special_kind) lost.push_back("the kind of axis " + layout.nrrd_kind);
  if (!is_nrrd && layout.measurement_frame) lost.emplace_back("the measurement frame");
  if (is_npy || is_nifti) return lost;
  if (has_second_position(layout)) lost.emplace_back("the second of NIfTI's two positions");
  // Programs write the codes for the scanner and for an aligned space by default.
  if (layout.has_place && layout.nifti_space > NIFTI_XFORM_ALIGNED_ANAT) {
    lost.emplace_back("NIfTI's code for a template's space");
  }
  return lost;
}

}  // namespace headrace::volume
