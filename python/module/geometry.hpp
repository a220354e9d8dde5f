// Gives Python a volume's layout, as the class Geometry. Its properties are plain values, so that a
// Volume can be pickled.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <headrace/volume/layout.hpp>

namespace headrace::python {

using QformNumbers = std::optional<std::tuple<int, Vector, Vector, double>>;
using SformNumbers = std::optional<std::tuple<int, std::array<Vector, 4>, Vector>>;
using NiftiTransforms = std::optional<std::pair<QformNumbers, SformNumbers>>;

inline NiftiTransforms transforms_of(const VolumeLayout& layout) {
  std::pair<QformNumbers, SformNumbers> both;
  if (const auto& q = layout.nifti_qform) {
    both.first = {q->space, q->quaternion, q->offset, q->handedness};
  }
  if (const auto& s = layout.nifti_sform) both.second = {s->space, s->columns, s->pixdim};
  return both;
}

inline void set_transforms(VolumeLayout& layout, const NiftiTransforms& both) {
  layout.nifti_qform.reset();
  layout.nifti_sform.reset();
  if (!both) return;
  const auto& [qform, sform] = *both;
  if (qform) layout.nifti_qform = std::make_from_tuple<NiftiQform>(*qform);
  if (sform) layout.nifti_sform = std::make_from_tuple<NiftiSform>(*sform);
}

inline void bind_geometry(nanobind::module_& module) {
  namespace nb = nanobind;
  using Meaning = std::tuple<int, Vector, decltype(VoxelMeaning::segments)>;
  const auto meaning_of = [](const VolumeLayout& layout) -> Meaning {
    const auto& [intent, parameters, segments] = layout.meaning;
    return {intent, parameters, segments};
  };
  const auto set_meaning = [](VolumeLayout& layout, const Meaning& meaning) {
    layout.meaning = std::make_from_tuple<VoxelMeaning>(meaning);
  };
  const auto may_be_none = nb::for_setter(nb::arg("value").none());
  nb::class_<VolumeLayout>(module, "Geometry")
      .def(nb::init<>())
      .def(nb::init<const VolumeLayout&>())
      .def_rw("spacing", &VolumeLayout::spacing)
      .def_rw("has_spacing", &VolumeLayout::has_spacing)
      .def_rw("origin", &VolumeLayout::origin)
      .def_rw("axes", &VolumeLayout::axes)
      .def_rw("has_place", &VolumeLayout::has_place)
      .def_rw("nifti_space", &VolumeLayout::nifti_space)
      .def_rw("nifti_time_unit", &VolumeLayout::nifti_time_unit)
      .def_prop_rw("nifti_transforms", transforms_of, set_transforms, may_be_none)
      .def_rw("nrrd_kind", &VolumeLayout::nrrd_kind)
      .def_rw("measurement_frame", &VolumeLayout::measurement_frame, may_be_none)
      .def_rw("has_lps_vectors", &VolumeLayout::has_lps_vectors)
      .def_rw("is_compressed", &VolumeLayout::is_compressed)
      .def_prop_rw("meaning", meaning_of, set_meaning)
      .def_prop_rw(
          "fourth_axis",
          [](const VolumeLayout& layout) { return static_cast<int>(layout.fourth_axis); },
          [](VolumeLayout& layout, int kind) {
            layout.fourth_axis = static_cast<FourthAxis>(kind);
          })
      .def_rw("unit_in_mm", &VolumeLayout::unit_in_mm);
}

}  // namespace headrace::python
