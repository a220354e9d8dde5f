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

inline void bind_geometry(nanobind::module_& module) {
  namespace nb = nanobind;
  using Qform = std::optional<std::tuple<int, Vector, Vector, double>>;
  using Meaning = std::tuple<int, Vector, decltype(VoxelMeaning::segments)>;
  const auto qform_of = [](const VolumeLayout& layout) -> Qform {
    if (!layout.nifti_qform) return {};
    const auto& [space, quaternion, offset, handedness] = *layout.nifti_qform;
    return {{space, quaternion, offset, handedness}};
  };
  const auto set_qform = [](VolumeLayout& layout, const Qform& qform) {
    layout.nifti_qform.reset();
    if (!qform) return;
    const auto& [space, quaternion, offset, handedness] = *qform;
    layout.nifti_qform = {space, quaternion, offset, handedness};
  };
  const auto meaning_of = [](const VolumeLayout& layout) -> Meaning {
    const auto& [intent, parameters, segments] = layout.meaning;
    return {intent, parameters, segments};
  };
  const auto set_meaning = [](VolumeLayout& layout, const Meaning& meaning) {
    const auto& [intent, parameters, segments] = meaning;
    layout.meaning = {intent, parameters, segments};
  };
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
      .def_prop_rw("nifti_qform", qform_of, set_qform, nb::for_setter(nb::arg("value").none()))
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
