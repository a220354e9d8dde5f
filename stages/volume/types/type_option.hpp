// The option by which a stage is told which type of voxel to give.
#pragma once

#include <headrace/option.hpp>
#include <headrace/volume/conversion.hpp>
#include <string>
#include <utility>
#include <vector>

namespace headrace::volume {

/// The option `type` takes the name of a type, or `same`.
class TypeOption : public Option<std::string> {
 public:
  TypeOption(Stage* stage, const std::string& fallback, std::string help)
      : Option(stage, "type", fallback, std::move(help), one_of(choices())) {}

  /// Returns the chosen type. `same` is the one in which the given voxels keep their values.
  Scalar for_voxels(const VoxelType& given) const {
    return **this == "same" ? unscaled_type(given) : scalar_named(**this);
  }

 private:
  static std::vector<std::string> choices() {
    std::vector<std::string> names = scalar_names();
    names.insert(names.begin(), "same");
    return names;
  }
};

}  // namespace headrace::volume
