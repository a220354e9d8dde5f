// Names the voxel types, and finds which values they hold.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/volume/conversion.hpp>
#include <limits>

namespace headrace::volume {

const std::vector<std::string>& scalar_names() {
  static const std::vector<std::string> names = {"uint8", "int8",   "uint16", "int16",   "uint32",
                                                 "int32", "uint64", "int64",  "float32", "float64"};
  return names;
}

Scalar scalar_named(const std::string& name) {
  return static_cast<Scalar>(std::ranges::find(scalar_names(), name) - scalar_names().begin());
}

ValueRange range_of(const VoxelType& type) {
  return visit(type.scalar, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    const auto value_of = [&](long double number) { return number * type.slope + type.intercept; };
    const auto [least, most] = std::minmax({value_of(Limits::lowest()), value_of(Limits::max())});
    return ValueRange{least, most,
                      Limits::is_integer && type.slope == std::rint(type.slope) &&
                          type.intercept == std::rint(type.intercept)};
  });
}

bool holds(Scalar scalar, const ValueRange& range) {
  return visit(scalar, [&](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    if (!range.is_whole) return !Limits::is_integer;
    if (!Limits::is_integer) {
      return max(-range.least, range.most) <= std::ldexp(1.0L, Limits::digits);
    }
    return range.least >= Limits::lowest() && range.most <= Limits::max();
  });
}

Scalar unscaled_type(const VoxelType& type) {
  if (!type.is_scaled()) return type.scalar;
  const ValueRange range = range_of(type);
  for (const Scalar scalar : {Scalar::int16, Scalar::uint16, Scalar::int32, Scalar::int64}) {
    if (holds(scalar, range)) return scalar;
  }
  // With 2^20 steps at most, float32 keeps each value to a sixteenth of a step.
  const bool has_few_steps = max(-range.least, range.most) <= std::abs(type.slope) * 0x1p20;
  return has_few_steps || type.scalar == Scalar::float32 ? Scalar::float32 : Scalar::float64;
}

Scalar real_type(const VoxelType& type) {
  const bool is_wide = unscaled_type(type) == Scalar::float64;
  return is_wide || !holds(Scalar::float32, range_of(type)) ? Scalar::float64 : Scalar::float32;
}

void ConversionLosses::warn(Context& context, Scalar scalar) const {
  if (rounded > 0) context.warn("rounded", "voxels were rounded to " + name_of(scalar), rounded);
  if (clipped == 0) return;
  context.warn(
      "clipped",
      fmt::format("voxels that {} cannot hold were set to its ends, and NaN to 0", name_of(scalar)),
      clipped);
}

}  // namespace headrace::volume
