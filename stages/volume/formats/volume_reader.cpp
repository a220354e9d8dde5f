#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <headrace/volume_reader.hpp>

namespace headrace {

void VolumeReader::settle_shape(std::span<const std::int64_t> sides) {
  while (sides.size() > 4 && sides.back() == 1) sides = sides.first(sides.size() - 1);
  const auto refuse = [&](const char* cause) {
    return Error(fmt::format("the header claims {} voxels; {}", fmt::join(sides, " x "), cause));
  };
  if (sides.empty() || sides.size() > 4) throw refuse("a volume has at most four axes");
  if (std::ranges::min(sides) < 1) throw refuse("each side must be at least 1");
  std::ranges::copy(sides, layout.shape.begin());
  layout.has_fourth_axis = sides.size() == 4;
  const auto product = [&](int first) {
    return static_cast<double>(layout.shape.at(first)) *
           static_cast<double>(layout.shape.at(first + 1));
  };
  if (product(0) > 0x1p28 || product(2) > 0x1p28) {
    throw refuse("the limits are 2^28 in a slice, and 2^28 slices");
  }
}

void VolumeReader::settle_place(const Vector& origin, const std::array<Vector, 3>& steps) {
  for (int axis = 0; axis < 3; ++axis) {
    const double length = std::hypot(steps[axis][0], steps[axis][1], steps[axis][2]);
    if (!(length > 0) || !std::isfinite(length + origin[axis])) {
      throw Error("the header's origin or spacing is not finite, or a spacing is 0");
    }
    layout.spacing[axis] = length;
    for (int i = 0; i < 3; ++i) layout.axes[axis][i] = steps[axis][i] / length;
  }
  layout.origin = origin;
  layout.has_spacing = layout.has_place = true;
}

Facts describe_volume(VolumeReader& reader) {
  const VolumeLayout& layout = reader.layout;
  double minimum = HUGE_VAL;
  double maximum = -HUGE_VAL;
  double sum = 0;
  std::int64_t not_finite = 0;
  for (std::size_t slice = 0; slice < layout.slices(); ++slice) {
    const StoredSlice stored = reader.next();
    visit(stored.scalar, [&](auto zero) {
      double slice_sum = 0;
      for (std::size_t i = 0; i < layout.width() * layout.height(); ++i) {
        const auto number = load_unaligned<decltype(zero)>(stored.bytes + i * sizeof(zero));
        const double value = static_cast<double>(number) * stored.slope + stored.intercept;
        if (!std::isfinite(value)) {
          ++not_finite;
          continue;
        }
        minimum = min(minimum, value);
        maximum = max(maximum, value);
        slice_sum += value;
      }
      sum += slice_sum;
    });
  }
  const int axes = layout.has_fourth_axis ? 4 : 3;
  Facts facts = {
      {"shape", std::vector<std::int64_t>(layout.shape.begin(), layout.shape.begin() + axes)},
      {"spacing", std::vector(layout.spacing.begin(), layout.spacing.begin() + axes)},
      {"unit_in_mm", layout.unit_in_mm},
      {"min", minimum},
      {"max", maximum},
      {"sum", sum},
      {"not_finite", not_finite}};
  if (layout.has_place) {
    std::vector<double> directions;
    for (const Vector& axis : layout.axes) {
      directions.insert(directions.end(), axis.begin(), axis.end());
    }
    facts.emplace_back("origin_ras", std::vector(layout.origin.begin(), layout.origin.end()));
    facts.emplace_back("axes_ras", directions);
  }
  for (const VolumeWarning& warning : reader.warnings) {
    facts.emplace_back(warning.code, warning.message);
  }
  return facts;
}

}  // namespace headrace
