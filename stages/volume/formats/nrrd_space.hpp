// Interprets the name that a NRRD header gives its coordinate system.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <headrace/error.hpp>
#include <headrace/vector_math.hpp>
#include <headrace/volume/layout.hpp>
#include <string>
#include <string_view>

namespace headrace::volume {

/// Like ITK, this takes a space that is unnamed or not anatomical as LPS.
struct NrrdSpace {
  /// The name must be in lower case, without spaces. Throws if NRRD does not define it.
  explicit NrrdSpace(std::string name) {
    std::erase(name, '-');
    has_time = name.ends_with("time") || name.ends_with('t');
    if (has_time) name.resize(name.rfind('t'));
    x_is_right = name == "rightanteriorsuperior" || name == "ras";
    y_is_front = x_is_right || name == "leftanteriorsuperior" || name == "las";
    constexpr auto others = std::to_array<std::string_view>(
        {"", "leftposteriorsuperior", "lps", "scannerxyz", "3drighthanded", "3dlefthanded"});
    if (!y_is_front && std::ranges::count(others, name) == 0) {
      throw Error("the header's space is none of NRRD's, such as left-posterior-superior");
    }
  }

  Vector in_ras(const Vector& v) const {
    return {x_is_right ? v[0] : 0 - v[0], y_is_front ? v[1] : 0 - v[1], v[2]};
  }

  bool has_time;
  bool x_is_right;
  bool y_is_front;
};

/// Returns the third axis of a single slice: its unit normal, which does not point down.
inline Vector normal_of(const Vector& a, const Vector& b) {
  Vector normal = cross_product(a, b);
  const double length = std::hypot(normal[0], normal[1], normal[2]) * (normal[2] < 0 ? -1 : 1);
  for (double& part : normal) part = part / length + 0;  // Adding 0 turns -0 into 0.
  return normal;
}

}  // namespace headrace::volume
