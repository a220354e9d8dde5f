// Loops over the voxels of a slab, on either device.
#pragma once

#include <cmath>
#include <cstddef>
#include <headrace/team.hpp>
#include <type_traits>

namespace headrace::volume {

/// Unlike `std::isnan`, this takes a number of any type on both devices.
template <class T>
HEADRACE_ANYWHERE bool is_nan([[maybe_unused]] T number) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(number);
  } else {
    return false;
  }
}

/// Calls `body(row, team)` for each of `rows` rows of `width` voxels.
template <class Body>
void for_each_row(Context& context, std::size_t rows, std::size_t width, Body body) {
  const auto work = [=] HEADRACE_ANYWHERE(std::size_t row, Team team, char& /*shared*/) {
    body(row, team);
  };
  for_each_in_teams<char>(context, rows, work, 1 + 65'536 / width);
}

/// Calls `body(x, row)` for each voxel.
template <class Body>
void for_each_voxel(Context& context, std::size_t rows, std::size_t width, Body body) {
  for_each_row(context, rows, width, [=] HEADRACE_ANYWHERE(std::size_t row, Team team) {
    team.each(static_cast<int>(width), [&](int x) { body(x, row); });
  });
}

}  // namespace headrace::volume
