// Conversions between a `VolumeLayout` and the numbers in file headers.
#pragma once

#include <headrace/error.hpp>
#include <headrace/volume/slab.hpp>
#include <span>
#include <vector>

namespace headrace::volume {

/// Returns the sizes of the volume's three or four axes.
inline std::span<const std::size_t> sides_of(const VolumeLayout& layout) {
  return std::span(layout.shape).first(layout.has_fourth_axis ? 4 : 3);
}

/// Returns whether the fourth axis holds layers or components, which belong to one image.
inline bool has_channels(const VolumeLayout& layout) {
  return layout.has_fourth_axis && layout.fourth_axis != FourthAxis::series;
}

/// Returns `vector` times `factor`, padded with zeros to `size` numbers.
inline std::vector<double> scaled(const Vector& vector, double factor, std::size_t size) {
  std::vector<double> numbers(size);
  for (int i = 0; i < 3; ++i) numbers[i] = vector[i] * factor;
  return numbers;
}

/// Returns the spacing of each axis. That of a fourth axis is in seconds if it is a time.
inline std::vector<double> spacing_in_mm(const VolumeLayout& layout) {
  std::vector<double> steps(layout.spacing.begin(),
                            layout.spacing.begin() + sides_of(layout).size());
  for (int axis = 0; axis < 3; ++axis) steps[axis] *= layout.unit_in_mm;
  constexpr int nifti_milliseconds = 16;
  constexpr int nifti_microseconds = 24;
  if (steps.size() == 4 && layout.nifti_time_unit == nifti_milliseconds) steps[3] /= 1e3;
  if (steps.size() == 4 && layout.nifti_time_unit == nifti_microseconds) steps[3] /= 1e6;
  return steps;
}

/// Returns the vector of `size` components that starts at `numbers[first]`. Components past the
/// third are dropped, and missing ones are 0.
inline Vector vector_at(const std::vector<double>& numbers, std::size_t first, std::size_t size) {
  Vector vector{};
  for (std::size_t i = 0; i < min<std::size_t>(size, 3) && first + i < numbers.size(); ++i) {
    vector[i] = numbers[first + i];
  }
  return vector;
}

/// Returns the `Scalar` of the first matching entry, or throws if none matches. The table has one
/// entry for each `Scalar`, in the order of the enum.
template <class Table, class Matches>
Scalar scalar_in(const Table& table, Matches matches) {
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (matches(table[i])) return static_cast<Scalar>(i);
  }
  throw Error("the voxels' type is not supported; a voxel must be one integer or real number");
}

}  // namespace headrace::volume
