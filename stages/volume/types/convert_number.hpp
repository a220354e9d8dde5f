// Converts one voxel, on either device.
#pragma once

#include <cmath>
#include <cstdint>
#include <headrace/volume/slab.hpp>
#include <limits>
#include <type_traits>

namespace headrace::volume {

template <class T>
inline constexpr T lowest_of = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T highest_of = std::numeric_limits<T>::max();
/// This is the power of two just above an integer type's range, which a double holds exactly.
template <class T>
inline constexpr double end_of = 2.0 *
                                 static_cast<double>(T{1} << (std::numeric_limits<T>::digits - 1));

/// This is true if `To` holds every value of `From`.
template <class From, class To>
inline constexpr bool is_widening = std::numeric_limits<From>::digits <=
                                        std::numeric_limits<To>::digits &&
                                    (std::is_floating_point_v<To> ||
                                     (std::is_integral_v<From> &&
                                      (std::is_signed_v<To> || std::is_unsigned_v<From>)));

/// Returns the nearest `To`. It adds 1 to `lost` if the value was clipped to an integer type's
/// range, or was rounded to a real type.
template <class To, class From>
HEADRACE_ANYWHERE To convert_number(From value, std::uint32_t& lost) {
  if constexpr (is_widening<From, To>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_floating_point_v<To>) {
    const auto nearest = static_cast<To>(value);
    if constexpr (std::is_integral_v<From>) {
      lost += nearest < end_of<From> && static_cast<From>(nearest) == value ? 0 : 1;
    } else {
      lost += nearest < value || nearest > value ? 1 : 0;
    }
    return nearest;
  } else if constexpr (std::is_integral_v<From>) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): a signed byte is a number here.
    const auto cut = static_cast<To>(value);
    const bool fits = static_cast<From>(cut) == value && (cut > 0) == (value > 0);
    lost += fits ? 0 : 1;
    return fits ? cut : (value > 0 ? highest_of<To> : lowest_of<To>);
  } else {
    const double whole = rint(static_cast<double>(value));
    const bool fits = whole >= static_cast<double>(lowest_of<To>) && whole < end_of<To>;
    lost += fits ? 0 : 1;
    return fits ? static_cast<To>(whole)
                : (whole > 0 ? highest_of<To> : (whole < 0 ? lowest_of<To> : To{}));
  }
}

/// Does the same for a stored number with a scale. A scale that is not whole gives inexact values
/// anyway, so rounding those to a real type is not counted.
template <class To, class From>
HEADRACE_ANYWHERE To convert_scaled(From number, const VoxelType& type, std::uint32_t& lost) {
  const double value = static_cast<double>(number) * type.slope + type.intercept;
  if constexpr (std::is_floating_point_v<To>) {
    const bool is_whole = type.slope == rint(type.slope) && type.intercept == rint(type.intercept);
    if (!std::is_integral_v<From> || !is_whole) return static_cast<To>(value);
  }
  return convert_number<To>(value, lost);
}

}  // namespace headrace::volume
