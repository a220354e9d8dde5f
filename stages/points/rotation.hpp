// Turns angles in degrees into rotations, for cameras, transforms and scanners' poses.
#pragma once

#include <array>
#include <cmath>
#include <headrace/points/layout.hpp>
#include <numbers>

namespace headrace::points {

/// The values are exact at right angles, so a quarter turn swaps two pictures pixel for pixel.
inline std::array<double, 2> cosine_and_sine(double degrees) {
  const double radians = degrees * std::numbers::pi / 180;
  if (std::fmod(degrees, 90) == 0) {
    return {std::round(std::cos(radians)), std::round(std::sin(radians))};
  }
  return {std::cos(radians), std::sin(radians)};
}

/// Returns the columns of Rz(yaw) Ry(pitch) Rx(roll). `angles_of` is the inverse.
inline std::array<Vector, 3> axes_of_angles(const Vector& rotation) {
  const auto [cy, sy] = cosine_and_sine(rotation[0]);
  const auto [cp, sp] = cosine_and_sine(rotation[1]);
  const auto [cr, sr] = cosine_and_sine(rotation[2]);
  return {{{cy * cp, sy * cp, -sp},
           {cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr},
           {cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr}}};
}

}  // namespace headrace::points
