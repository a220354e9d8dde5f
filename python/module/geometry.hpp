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

using TransformNumbers = std::optional<std::pair<std::tuple<int, Vector, Vector, double>,
                                                 std::tuple<int, std::array<Vector, 4>, Vector>>>;

inline TransformNumbers transforms_of(const VolumeLayout& layout) {
  if (!layout.nifti_transforms) return std::nullopt;
  const auto& [q, s] = *layout.nifti_transforms;
  return {{{q.space, q.quaternion, q.offset, q.handedness}, {s.space, s.columns, s.pixdim}}};
}

inline void set_transforms(VolumeLayout& layout, const TransformNumbers& both) {
  layout.nifti_transforms.reset();
  if (!both) return;
  layout.nifti_transforms = {std::make_from_tuple<NiftiQform>(both->first),
                             std::make_from_tuple<NiftiSform>(both->second)};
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
