// Chooses and words the numbers on a scale.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <headrace/image/annotation.hpp>
#include <headrace/rounding.hpp>

namespace headrace::image {

std::vector<Tick> round_ticks(double low, double high, int most) {
  constexpr double slack = 1e-9;  // This keeps a tick that rounding has moved just past an end.
  const double least_step = (high - low) / std::max(most, 1) * (1 - slack);
  if (!std::isnormal(least_step) || least_step < 0) return {};
  const double step = round_up_125(least_step);
  const int exponent = static_cast<int>(std::floor(std::log10(step) + slack));
  const bool is_plain = exponent >= -6 && std::max(-low, high) < 1e12;
  std::vector<Tick> ticks;
  for (int i = 0; i <= std::max(most, 1); ++i) {
    const double value = (std::ceil(low / step - slack) + i) * step + 0.0;  // The sum is never -0.
    if (value > high + slack * step) break;
    std::array<char, 32> label{};
    std::to_chars(label.data(), &label.back(), value,
                  is_plain ? std::chars_format::fixed : std::chars_format::general,
                  is_plain ? std::max(-exponent, 0) : 6);
    ticks.push_back({value, label.data()});
  }
  return ticks;
}

std::string unit_symbol(std::string_view unit) {
  if (unit == "unknown") return "";
  if (unit == "metre") return "m";
  if (unit == "foot") return "ft";
  if (unit == "us-survey-foot") return "US ft";
  return std::string(unit);
}

}  // namespace headrace::image
