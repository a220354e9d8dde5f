// Loops over the voxels of a slab, on either device.
#pragma once

#include <cstddef>
#include <headrace/team.hpp>

namespace headrace::volume {

/// Unlike `std::isnan`, this takes a number of any type on both devices.
template <class T>
HEADRACE_ANYWHERE bool is_nan(T number) {
  return !(number > 0 || number <= 0);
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
