// This header does arithmetic on vectors of three doubles, with the same results on either device.
#pragma once

#include <cmath>
#include <headrace/portable.hpp>
#include <headrace/table.hpp>

namespace headrace {

HEADRACE_ANYWHERE constexpr Vector added(const Vector& a, const Vector& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

/// Returns the vector that leads from `from` to `to`.
HEADRACE_ANYWHERE constexpr Vector offset_between(const Vector& from, const Vector& to) {
  return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}

HEADRACE_ANYWHERE constexpr Vector scaled(const Vector& a, double factor) {
  return {a[0] * factor, a[1] * factor, a[2] * factor};
}

HEADRACE_ANYWHERE constexpr double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

HEADRACE_ANYWHERE constexpr Vector cross_product(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

HEADRACE_ANYWHERE inline double norm(const Vector& a) { return sqrt(dot(a, a)); }

HEADRACE_ANYWHERE inline Vector normalised(const Vector& a) { return scaled(a, 1 / norm(a)); }

}  // namespace headrace
