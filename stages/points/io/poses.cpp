// Converts scanners' rotations between quaternions, matrices and angles, for the readers.
#include <cmath>
#include <headrace/point_reader.hpp>
#include <numbers>

namespace headrace {

std::array<Vector, 3> axes_of_quaternion(double w, double x, double y, double z) {
  const double norm = w * w + x * x + y * y + z * z;
  const double s = norm > 0 ? 2 / norm : 0;
  return {{{1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)},
           {s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)},
           {s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)}}};
}

Vector angles_of(const Vector& x_axis, const Vector& y_axis, const Vector& z_axis) {
  constexpr double degrees = 180 / std::numbers::pi;
  return {degrees * std::atan2(x_axis[1], x_axis[0]),
          degrees * std::atan2(-x_axis[2], std::hypot(x_axis[0], x_axis[1])),
          degrees * std::atan2(y_axis[2] / std::hypot(y_axis[0], y_axis[1], y_axis[2]),
                               z_axis[2] / std::hypot(z_axis[0], z_axis[1], z_axis[2]))};
}

}  // namespace headrace
