// What a plugin implements to write points in a format of its own.
#pragma once

#include <cmath>
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/layout.hpp>
#include <ostream>

namespace headrace::points {

/// The range and the precision of the values that one field takes.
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
  int decimals = 0;  ///< How many it takes to write every value, or more than `most_decimals`.
  double steps = 1;

 private:
  bool has_decimals(double value, bool is_float) const {
    const double rounded = std::nearbyint(value * steps) / steps;
    return is_float
               ? static_cast<float>(rounded) == value
               : std::abs(rounded - value) <= std::abs(value) * 5e-16 + (decimals > 0 ? 1e-13 : 0);
  }
};

/// What a first pass over all the points has found, for a header that must come before them.
struct Survey {
  std::uint64_t count = 0;
  std::vector<Spread> fields;  ///< One for each field of the layout.
};

class HEADRACE_API PointWriter {
 public:
  virtual ~PointWriter() = default;
  /// Takes the next records, in the layout that the writer was made for.
  virtual void write(std::span<const std::byte> records) = 0;
  /// Runs once, after the last records.
  virtual void finish() {}
};

/// The file to be written. `out` and `layout` outlive the writer, and `context` does not.
struct PointOutput {
  Context& context;
  std::ostream& out;
  const PointLayout& layout;
  std::string format;  ///< The key that the user chose, such as "laz".
};

/// Makes the writers of one format. Register it under the format's extension, without the dot:
///   registry.extend<MyFormat>("mine", {"xyzc"});
/// `points.write` then takes `format: xyzc`.
class HEADRACE_API PointOutputFormat {
 public:
  using ExtensionInterface = PointOutputFormat;
  static constexpr const char* extension_kind = "point writer";

  virtual ~PointOutputFormat() = default;

  /// Returns a writer that takes the points as they stream past, or null if it needs a `Survey`.
  virtual std::unique_ptr<PointWriter> open(const PointOutput& /*output*/) const { return nullptr; }
  /// Runs if `open` returned null, once all the points have been surveyed. They wait on disk
  /// meanwhile.
  virtual std::unique_ptr<PointWriter> open_surveyed(const PointOutput& output,
                                                     const Survey& /*survey*/) const {
    throw Error("the plugin for " + output.format + " made no writer");
  }
};

/// Returns a writer that copies each field into the field of the same name in `to`, and hands the
/// new records to `next`.
HEADRACE_API std::unique_ptr<PointWriter> recoding(const PointLayout& from, const PointLayout& to,
                                                   std::unique_ptr<PointWriter> next);

/// Returns a writer that puts the records' bytes into `out` as they are.
HEADRACE_API std::unique_ptr<PointWriter> raw_writer(std::ostream& out);

/// Returns a type that holds all of a field's values without scaling. For a field that was read
/// from text, it is the smallest such type.
HEADRACE_API Scalar fitting_scalar(const Field& field, const Spread& spread);

/// Warns that `format` has no place for what is `lost`, unless that list is empty.
HEADRACE_API void warn_of_loss(Context& context, const std::string& format,
                               const std::vector<std::string>& lost);

}  // namespace headrace::points
