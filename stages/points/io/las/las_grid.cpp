#include "points/io/las/las_grid.hpp"

#include <fmt/format.h>

#include "points/io/rounding.hpp"
#include "points/records/converter.hpp"

namespace headrace::points::las {
namespace {

/// Dividing gives the double that is nearest to the decimal, which `pow` need not.
double step_of_decimals(int decimals) {
  return decimals >= 0 ? 1 / std::pow(10.0, decimals) : std::pow(10.0, -decimals);
}

/// Returns the fewest decimals whose step is at most `step`.
int decimals_of_step(double step) { return static_cast<int>(std::ceil(-std::log10(step) - 1e-9)); }

/// Chooses the number of decimals for each axis, where the user has chosen no grid.
class GridChooser {
 public:
  GridChooser(const PointLayout& source, const PointStatistics& statistics) : source_(source) {
    for (int axis = 0; axis < 3; ++axis) {
      axes_[axis] = statistics.fields[axis];
      if (statistics.count == 0) axes_[axis].low = axes_[axis].high = 0;
    }
  }

  const FieldStatistics& values(int axis) const { return axes_[axis]; }

  int decimals(int axis) const {
    const bool is_degrees = axis < 2 && is_in_degrees();
    if (!is_computed(axis)) {
      const int wanted = max(axes_[axis].decimals, is_computed(0) || is_computed(1) ? 4 : 3);
      if (wanted <= most_decimals(axis, 1)) return wanted;
    }
    // The coordinates must be rounded, so the grid leaves room for later shifts. The whole world
    // fits into 32 bits with seven decimals of a degree.
    const int most =
        max(most_decimals(axis, 4), is_degrees ? min(most_decimals(axis, 1), 7) : INT_MIN);
    return min(most, is_computed(axis) ? computed_decimals(axis) : axes_[axis].decimals);
  }

  /// Returns whether rounding to so many decimals takes away only the noise of arithmetic, or less
  /// than a tenth of a millimetre from computed coordinates.
  bool is_harmless(int axis, int decimals) const {
    if (decimals >= axes_[axis].decimals) return true;
    const bool is_known = source_.units != "unknown" || is_float32(axis);
    return is_computed(axis) && is_known && decimals >= computed_decimals(axis);
  }

 private:
  double extent(int axis) const { return axes_[axis].high - axes_[axis].low; }
  double magnitude(int axis) const { return max(-axes_[axis].low, axes_[axis].high); }
  bool is_float32(int axis) const {
    return unscaled_scalar(source_.fields[axis].slot) == Scalar::float32;
  }

  /// Measured coordinates stop at some decimal. Computed ones use every digit of their type.
  bool is_computed(int axis) const {
    // A pose with six decimals gives the points that it turns nine or ten.
    if (!source_.stations.empty() && axes_[axis].decimals > 7) return true;
    return axes_[axis].decimals > FieldStatistics::most_decimals ||
           (axes_[axis].decimals > 4 && magnitude(axis) * std::pow(10.0, axes_[axis].decimals) >
                                            (is_float32(axis) ? 1e7 : 1e14));
  }

  /// Without a coordinate system, degrees show as a cloud that is far taller than it is wide.
  bool is_in_degrees() const {
    return source_.units == "degree" ||
           (source_.units == "unknown" && magnitude(0) <= 360 && magnitude(1) <= 90 &&
            extent(2) > 10 * max(extent(0), extent(1)));
  }

  /// Returns the most decimals with which 32 bits span the axis `room` times over.
  int most_decimals(int axis, double room) const {
    int decimals = FieldStatistics::most_decimals;
    while (decimals > -300 && !round_offset(-room / 2 * extent(axis),
                                            room / 2 * extent(axis) + step_of_decimals(decimals),
                                            step_of_decimals(decimals))) {
      --decimals;
    }
    return decimals;
  }

  int computed_decimals(int axis) const {
    // These are both about a tenth of a millimetre.
    constexpr int of_lengths = 4;
    constexpr int of_degrees = 9;
    if (axis < 2 && is_in_degrees()) return of_degrees;
    int decimals = of_lengths;
    const double size = max(extent(0), max(extent(1), extent(2)));
    const double reach = max(magnitude(0), max(magnitude(1), magnitude(2)));
    // An object that is smaller than one unit keeps five digits, and a float32 keeps what it holds
    // at the cloud's far end.
    if (size > 0 && size < 1) decimals = decimals_of_step(size * 1e-5);
    if (is_float32(axis)) decimals = max(decimals, decimals_of_step(reach * 1e-6));
    if (const Metadata* origin = metadata_of(source_)) {
      decimals = max(decimals, decimals_of_step(std::abs(origin->axis(axis).scale)));
    }
    return decimals;
  }

  const PointLayout& source_;
  std::array<FieldStatistics, 3> axes_;
};

}  // namespace

std::optional<double> round_offset(double low, double high, double step) {
  const double room = step * (INT32_MAX - 1.0) - (high / 2 - low / 2);
  if (!(room >= 0)) return std::nullopt;
  const double unit = step_of_decimals(max(-3, decimals_of_step(max(room / 4, step))));
  const double offset = std::round((low / 2 + high / 2) / unit) * unit + 0.0;  // Never -0.
  const double steps = std::round(offset / step);
  return std::abs(offset / step - steps) < 1e-4 ? offset : steps * step;
}

void choose_grid(const PointLayout& source, const PointStatistics& statistics, Metadata& metadata,
                 std::vector<std::string>& lost) {
  const GridChooser chooser(source, statistics);
  for (int axis = 0; axis < 3; ++axis) {
    const Field& field = source.fields[axis];
    const FieldStatistics& values = chooser.values(axis);
    double step = asked_step(source, axis);
    if (field.slot.scalar == Scalar::int32 && field.slot.is_scaled() &&
        (step == 0 || step == field.slot.scale)) {
      metadata.set_axis(axis, field.slot);
      continue;
    }
    if (const double own = source.suggested_grid[axis];
        step == 0 && own != 0 && round_offset(values.low, values.high, own)) {
      step = own;
    }
    if (step == 0) {
      const int decimals = chooser.decimals(axis);
      step = step_of_decimals(decimals);
      if (!chooser.is_harmless(axis, decimals)) {
        lost.push_back(fmt::format("{} more finely than {}", field.name, step));
      }
    }
    const auto offset = round_offset(values.low, values.high, step);
    if (!offset) {
      throw Error(fmt::format(
          "{} runs from {} to {}, which LAS's 32 bits cannot span on a grid of {}; --set grid={} "
          "can",
          field.name, values.low, values.high, step,
          step_of_decimals(decimals_of_step((values.high - values.low) / INT32_MAX / 1.99) - 1)));
    }
    metadata.set_axis(axis, {.scale = step, .add = *offset});
  }
}

}  // namespace headrace::points::las
