// The names by which options and messages refer to voxel types.
#pragma once

#include <algorithm>
#include <headrace/scalar.hpp>
#include <string>
#include <vector>

namespace headrace::volume {

/// Returns the names in the order of `Scalar`.
inline std::vector<std::string> scalar_names() {
  return {"uint8", "int8",   "uint16", "int16",   "uint32",
          "int32", "uint64", "int64",  "float32", "float64"};
}

inline Scalar scalar_named(const std::string& name) {
  const std::vector<std::string> names = scalar_names();
  return static_cast<Scalar>(std::ranges::find(names, name) - names.begin());
}

}  // namespace headrace::volume
