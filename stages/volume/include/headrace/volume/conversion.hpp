// Converts voxels from one type to another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/context.hpp>
#include <headrace/volume/slab.hpp>
#include <string>
#include <vector>

namespace headrace::volume {

/// Returns the names of the types, such as "int16", in the order of `Scalar`.
HEADRACE_API const std::vector<std::string>& scalar_names();
HEADRACE_API Scalar scalar_named(const std::string& name);
inline const std::string& name_of(Scalar scalar) {
  return scalar_names().at(static_cast<std::size_t>(scalar));
}

/// Describes the values that voxels can have.
struct ValueRange {
  long double least = 0;
  long double most = 0;
  bool is_whole = true;  ///< It is true if every value is an integer.
};

HEADRACE_API ValueRange range_of(const VoxelType& type);
/// Returns whether `scalar` holds every value of the range exactly. A real type counts as holding
/// any range that is not whole.
HEADRACE_API bool holds(Scalar scalar, const ValueRange& range);
/// Returns the type in which voxels keep their values without a scale. That is their own type if
/// they have no scale, and the smallest integer type that holds them if the scale is whole.
/// Otherwise it is float32, or float64 if float32 would blur neighbouring stored numbers.
HEADRACE_API Scalar unscaled_type(const VoxelType& type);
/// Returns float32 if that holds the voxels' values, and otherwise float64.
HEADRACE_API Scalar real_type(const VoxelType& type);

/// Counts the voxels that a conversion has changed.
struct ConversionLosses {
  ConversionLosses& operator+=(const ConversionLosses& other) {
    rounded += other.rounded;
    clipped += other.clipped;
    return *this;
  }
  /// Records the warnings `rounded` and `clipped`, for a conversion to `scalar`.
  HEADRACE_API void warn(Context& context, Scalar scalar) const;

  /// These values were rounded to a real type. Rounding to an integer type is not counted.
  std::uint64_t rounded = 0;
  /// These values lay outside an integer type's range and became its ends, or were NaN and became
  /// 0.
  std::uint64_t clipped = 0;
};

/// Converts `count` voxels in host memory to unscaled numbers of the type `scalar`. Neither address
/// need be aligned.
HEADRACE_API ConversionLosses convert_voxels(const std::byte* from, const VoxelType& type,
                                             std::size_t count, std::byte* to, Scalar scalar);

/// Says what a conversion does about the voxels that it changes.
enum class Losses : std::uint8_t { warn, ignore, refuse };

inline namespace HEADRACE_PASS {

/// Returns the slab with unscaled numbers of the type `scalar`, on the stage's device. A slab that
/// has that type already, or no slices, is not copied.
HEADRACE_API Slab converted(Context& context, const Slab& slab, Scalar scalar,
                            Losses losses = Losses::warn);

}  // namespace HEADRACE_PASS
}  // namespace headrace::volume
