// Turns the numbers that ImageJ stores into the calibrated values that it shows.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <headrace/volume_reader.hpp>
#include <span>
#include <vector>

namespace headrace::volume {

struct ImageJCalibration {
  /// The values are those of `cf` in the description.
  enum class Function : std::uint8_t {
    line,
    polynomial_2,
    polynomial_3,
    polynomial_4,
    exponential,
    power,
    logarithm,
    rodbard,
    gamma_variate,
    shifted_logarithm,
    inverse_rodbard,
    exponential_with_offset,
    gaussian,
    exponential_recovery,
    none = 20,
    optical_density = 21
  };

  bool operator==(const ImageJCalibration&) const = default;

  /// Returns the value of the stored number `x`. Throws if the function is unknown.
  double value_of(double x) const {
    const auto [a, b, c, d, e] = coefficients;
    switch (function) {
      case Function::line: return a + b * x;
      case Function::polynomial_2: return a + x * (b + x * c);
      case Function::polynomial_3: return a + x * (b + x * (c + x * d));
      case Function::polynomial_4: return a + x * (b + x * (c + x * (d + x * e)));
      case Function::exponential: return a * std::exp(b * x);
      case Function::power: return a * std::pow(x, b);
      case Function::logarithm: return x == 0 ? -1000 * a : a * std::log(b * x);
      case Function::rodbard: return d + (a - d) / (1 + std::pow(x / c, b));
      case Function::gamma_variate:
        return x <= a ? 0 : b * std::pow(x - a, c) * std::exp((a - x) / d);
      case Function::shifted_logarithm: return x > c ? a + b * std::log(x - c) : std::nan("");
      case Function::inverse_rodbard:
        return x < a || x >= d ? 0 : c * std::pow((x - a) / (d - x), 1 / b);
      case Function::exponential_with_offset: return a * std::exp(-b * x) + c;
      case Function::gaussian: return a + (b - a) * std::exp(-(x - c) * (x - c) / (2 * d * d));
      case Function::exponential_recovery: return a * (1 - std::exp(-b * x)) + c;
      case Function::optical_density:
        return std::log10(255 / std::max(is_inverted ? 255 - x : x, 0.5));
      case Function::none: return x;
    }
    throw Error(
        fmt::format("its ImageJ calibration cf={} is not supported", static_cast<int>(function)));
  }

  /// ImageJ calibrates only 8 and 16 bits, and gives an optical density only for 8.
  bool applies_to(Scalar scalar) const {
    return function != Function::none &&
           size_of(scalar) <= (function == Function::optical_density ? 1U : 2U);
  }
  /// A level line counts as a curve, since a slope of 0 in a header means that there is no scale.
  bool is_curve() const {
    return function != Function::line || clips_at_zero || coefficients[1] == 0;
  }
  /// ImageJ adds 32,768 to signed numbers as it loads them, and calibrates the sums.
  static unsigned shift_of(Scalar scalar) { return scalar == Scalar::int16 ? 32'768 : 0; }

  /// Returns the type in which a page of `scalar` has its calibrated values.
  VoxelType type_of(Scalar scalar) const {
    if (!applies_to(scalar)) return {scalar};
    if (is_curve()) return {Scalar::float32};
    return {size_of(scalar) == 1 ? Scalar::uint8 : scalar, coefficients[1],
            value_of(shift_of(scalar))};
  }

  Function function = Function::none;
  std::array<double, 5> coefficients{};
  bool clips_at_zero = false;
  bool is_inverted = false;  ///< It is true if 0 is shown as white.
};

/// Calibrates slices. It keeps its table of values for as long as the calibration stays the same.
class ImageJCalibrator {
 public:
  /// The result is valid until the next call, and for as long as `bytes` is.
  StoredSlice apply(const ImageJCalibration& calibration, std::span<const std::byte> bytes,
                    Scalar scalar) {
    if (!calibration.applies_to(scalar) || !calibration.is_curve()) {
      const VoxelType type = calibration.type_of(scalar);
      return {bytes.data(), type.scalar, type.slope, type.intercept};
    }
    const std::size_t size = size_of(scalar);
    const unsigned shift = ImageJCalibration::shift_of(scalar);
    tabulate(calibration, size == 1 ? 256 : 65'536);
    values_.resize(bytes.size() / size);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      values_[i] = table_[size == 1 ? std::to_integer<unsigned>(bytes[i])
                                    : load_unaligned<std::uint16_t>(&bytes[2 * i]) ^ shift];
    }
    return {reinterpret_cast<const std::byte*>(values_.data()), Scalar::float32};
  }

 private:
  void tabulate(const ImageJCalibration& calibration, std::size_t size) {
    if (calibration == tabulated_ && table_.size() == size) return;
    table_.resize(size);
    for (std::size_t i = 0; i < size; ++i) {
      const double value = calibration.value_of(static_cast<double>(i));
      table_[i] = calibration.clips_at_zero && value < 0 ? 0 : static_cast<float>(value);
    }
    tabulated_ = calibration;
  }

  ImageJCalibration tabulated_;
  std::vector<float> table_;
  std::vector<float> values_;
};

}  // namespace headrace::volume
