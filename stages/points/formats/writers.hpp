// The point writers, and what they need to know of the data before they start.
#pragma once

#include <cmath>
#include <headrace/context.hpp>
#include <headrace/point_layout.hpp>
#include <ostream>

namespace headrace::points {

/// The values that one field takes.
struct Spread {
  static constexpr int most_decimals = 12;

  void include(double value, bool is_float) {
    low = std::fmin(low, value);
    high = std::fmax(high, value);
    while (decimals <= most_decimals && !has_decimals(value, is_float)) {
      ++decimals;
      steps *= 10;
    }
  }
  bool is_whole_within(double least, double most) const {
    return decimals == 0 && low >= least && high <= most;
  }

  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  int decimals = 0;  ///< That it takes to write every value; past `most_decimals` if none do.
  double steps = 1;

 private:
  bool has_decimals(double value, bool is_float) const {
    const double rounded = std::nearbyint(value * steps) / steps;
    return is_float
               ? static_cast<float>(rounded) == value
               : std::abs(rounded - value) <= std::abs(value) * 5e-16 + (decimals > 0 ? 1e-13 : 0);
  }
};

struct Survey {
  std::uint64_t count = 0;
  std::vector<Spread> fields;
};

class PointWriter {
 public:
  virtual ~PointWriter() = default;
  /// Records in the layout that the writer was made for.
  virtual void write(std::span<const std::byte> records) = 0;
  virtual void finish() {}
};

using Writer = std::unique_ptr<PointWriter>;

/// Keeps a LAS source's header and records byte for byte. Null for any other source.
Writer copy_las(std::ostream& out, const PointLayout& layout, bool compress);
Writer write_las(Context& context, std::ostream& out, const PointLayout& layout,
                 const Survey& survey, bool compress);
Writer write_ply(Context& context, std::ostream& out, const PointLayout& layout,
                 const Survey& survey);
Writer write_pcd(Context& context, std::ostream& out, const PointLayout& layout,
                 const Survey& survey);
Writer write_csv(Context& context, std::ostream& out, const PointLayout& layout);

/// Puts records into `to`'s layout on their way to `next`.
Writer recoding(const PointLayout& from, const PointLayout& to, Writer next);

/// For a field from text, the least type that holds its values; else its own, unscaled.
Scalar fitting_scalar(const Field& field, const Spread& spread);

/// Names what the format has no place for.
void warn_of_loss(Context& context, const std::string& format,
                  const std::vector<std::string>& lost);

}  // namespace headrace::points
