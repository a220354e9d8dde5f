// Tells from the gaps between slices whether they are even, lack slices or change their spacing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace headrace::dicom {

/// A level is a position along the slices' normal at which there is a slice.
struct Level {
  double height = 0;
  double thickness = 0;
  double number = 0;  ///< The slice's instance number, or 0.
};

struct Spacing {
  enum class Kind : std::uint8_t {
    single,
    several,    ///< The series consists of sections, each with an even spacing of its own.
    irregular,  ///< No other member is then set.
  };

  double missing_in_all() const { return std::reduce(missing.begin(), missing.end()); }

  Kind kind = Kind::irregular;
  double finest = 0;
  double coarsest = 0;
  /// This counts the slices that are missing after each level but the last.
  std::vector<double> missing{};
};

/// Takes two or more levels in ascending order, which `rounding` mm may have moved relative to each
/// other. A level may also be off by 2% of the spacing or by 0.01 mm, but not by more than 10%.
Spacing spacing_of(std::span<const Level> levels, double rounding);

}  // namespace headrace::dicom
