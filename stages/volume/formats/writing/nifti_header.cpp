// Makes the headers of NIfTI 1 and 2.
#include <algorithm>
#include <cstring>

#include "volume/formats/header_fields.hpp"
#include "volume/formats/nifti_fields.hpp"
#include "volume/formats/writing/output_headers.hpp"

namespace headrace::volume {
namespace {

NiftiSform sform_for(const VolumeLayout& layout) {
  if (layout.nifti_transforms) return layout.nifti_transforms->sform;
  NiftiSform sform{layout.nifti_space};
  for (int axis = 0; axis < 3; ++axis) {
    sform.pixdim[axis] = layout.spacing[axis];
    for (int i = 0; i < 3; ++i) {
      sform.columns[axis][i] = layout.axes[axis][i] * layout.spacing[axis];
    }
  }
  sform.columns[3] = layout.origin;
  return sform;
}

NiftiQform qform_for(const VolumeLayout& layout) {
  if (layout.nifti_transforms) return layout.nifti_transforms->qform;
  if (!are_orthogonal(layout.axes)) return {};  // A quaternion cannot shear.
  nifti_dmat44 matrix{};
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < 3; ++i) matrix.m[i][axis] = layout.axes[axis][i];
  }
  NiftiQform qform{layout.nifti_space, {}, layout.origin};
  auto& [b, c, d] = qform.quaternion;
  nifti_dmat44_to_quatern(matrix, &b, &c, &d, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
                          &qform.handedness);
  return qform;
}

/// Lengths are multiplied by `factor`.
template <class Header>
void write_geometry(Header& header, const VolumeLayout& layout, double factor) {
  const NiftiSform sform = sform_for(layout);
  header.sform_code = sform.space;
  for (int i = 0; i < 4; ++i) {
    header.srow_x[i] = sform.columns[i][0] * factor;
    header.srow_y[i] = sform.columns[i][1] * factor;
    header.srow_z[i] = sform.columns[i][2] * factor;
    if (i < 3) header.pixdim[i + 1] = sform.pixdim[i] * factor;
  }
  const NiftiQform qform = qform_for(layout);
  header.qform_code = qform.space;
  header.pixdim[0] = qform.handedness;
  header.quatern_b = qform.quaternion[0];
  header.quatern_c = qform.quaternion[1];
  header.quatern_d = qform.quaternion[2];
  header.qoffset_x = qform.offset[0] * factor;
  header.qoffset_y = qform.offset[1] * factor;
  header.qoffset_z = qform.offset[2] * factor;
}

/// ITK takes a fifth axis for channels only if the intent says so. A NIfTI input that has a fifth
/// axis and no intent stays as it is.
int intent_for(const VolumeLayout& layout) {
  const bool had_none =
      layout.fourth_axis == FourthAxis::layers && layout.format.starts_with("nii");
  return layout.meaning.nifti_intent == 0 && has_channels(layout) && !had_none
             ? NIFTI_INTENT_VECTOR
             : layout.meaning.nifti_intent;
}

template <class Header>
std::string make_nifti_header(const VolumeOutput& output, const char* magic) {
  const VolumeLayout& layout = *output.layout;
  Header header{};
  header.sizeof_hdr = sizeof(Header);
  std::memcpy(header.magic, magic, sizeof(header.magic));
  header.datatype = nifti_types.at(static_cast<std::size_t>(output.scalar));
  header.bitpix = 8 * size_of(output.scalar);
  header.vox_offset = sizeof(Header) + 4;
  header.scl_slope = output.slope;
  header.scl_inter = output.intercept;
  header.intent_code = intent_for(layout);
  header.intent_p1 = layout.meaning.nifti_intent_parameters[0];
  header.intent_p2 = layout.meaning.nifti_intent_parameters[1];
  header.intent_p3 = layout.meaning.nifti_intent_parameters[2];
  const int unit =
      layout.unit_in_mm == millimetres[NIFTI_UNITS_MICRON] ? NIFTI_UNITS_MICRON : NIFTI_UNITS_MM;
  const double factor = layout.unit_in_mm / millimetres.at(unit);
  header.xyzt_units = (layout.has_spacing ? unit : 0) | layout.nifti_time_unit;
  header.dim[0] = sides_of(layout).size();
  header.pixdim[0] = 1;
  for (int axis = 0; axis < 7; ++axis) {
    header.dim[axis + 1] = axis < 4 ? layout.shape[axis] : 1;
    header.pixdim[axis + 1] = axis < 4 ? layout.spacing[axis] * (axis < 3 ? factor : 1) : 1;
  }
  if (has_channels(layout)) {
    header.dim[0] = 5;
    header.dim[4] = 1;
    header.dim[5] = layout.shape[3];
  }
  if (layout.has_place) write_geometry(header, layout, factor);
  // Four zeros say that there are no extensions.
  return std::string(reinterpret_cast<const char*>(&header), sizeof(Header)).append(4, '\0');
}

}  // namespace

OutputHeader nifti_header(const VolumeOutput& output) {
  return {output.nifti2 || std::ranges::max(output.layout->shape) > INT16_MAX
              ? make_nifti_header<nifti_2_header>(output, "n+2\0\r\n\032\n")
              : make_nifti_header<nifti_1_header>(output, "n+1")};
}

}  // namespace headrace::volume
