// Describes how a point's record is laid out. Records stay as their file had them, so nothing is
// lost.
#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <headrace/table.hpp>
#include <headrace/table/record.hpp>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace headrace {

/// Says where a scanner or camera stood. The rotation is yaw, pitch and roll, in degrees.
struct Pose {
  Vector eye{};
  Vector rotation{};
};

/// Says what the attribute gps_time counts from.
struct GpsClock {
  enum class Kind : std::uint8_t {
    unknown,
    week,      ///< The times are seconds since the start of a GPS week.
    standard,  ///< The times are seconds since 6 January 1980, less `offset`.
  };
  /// This is the offset of LAS's adjusted standard GPS time.
  static constexpr double adjusted = 1e9;

  bool operator==(const GpsClock&) const = default;

  Kind kind = Kind::unknown;
  double offset = adjusted;
};

/// A reader derives from this to pass on what only its own format's writer can use, such as LAS's
/// header.
struct HEADRACE_API FormatExtras {
  virtual ~FormatExtras() = default;
};

/// Holds the bytes of GeoTIFF's tags 34735, 34736 and 34737, as LAS stores them.
struct GeoKeys {
  std::string directory;
  std::string numbers;
  std::string texts;
};

/// Says whether `assume_crs` left a file's coordinate system alone, added to it or replaced it.
enum class CrsOrigin : std::uint8_t { stated, assumed, replaced };

/// Describes the records of a stream of points, and what else their file says about them.
struct PointLayout {
  /// Appends a field to the record.
  Field& add(std::string name, Scalar scalar) {
    fields.push_back({std::move(name), {scalar, static_cast<std::uint32_t>(stride)}});
    stride += size_of(scalar);
    return fields.back();
  }

  /// Returns the field of that name, or null.
  const Field* find(std::string_view name) const {
    for (const Field& field : fields) {
      if (field.name == name) return &field;
    }
    return nullptr;
  }

  /// Returns the slots of x, y and z, for `position_of`.
  std::array<Slot, 3> position() const {
    return {fields.at(0).slot, fields.at(1).slot, fields.at(2).slot};
  }

  /// The first three are x, y and z. Colour is red, green and blue; docs/converting.md has the
  /// other usual names.
  std::vector<Field> fields;
  std::size_t stride = 0;
  /// The whole stream has this many points, counting those that will be skipped.
  std::uint64_t most_points = 0;
  std::string format;  ///< This is the source's format, as `points.write` names it, or empty.
  /// This is WKT, a code such as "EPSG:25832+7837", a PROJ string, or empty. `Crs::of` reads it
  /// together with `geo_keys`.
  std::string coordinate_system;
  CrsOrigin crs_origin = CrsOrigin::stated;
  GeoKeys geo_keys;               ///< These are empty unless the source has them.
  std::string units = "unknown";  ///< The known units are metre, foot, us-survey-foot and degree.
  /// The heights' units are named as `units` is. They are empty if the source does not say.
  std::string height_units;
  /// One unit of z is this many units of x and y, such as 0.3048 for feet above a grid in metres.
  double height_factor = 1;
  /// The user has asked for x, y and z to be rounded to these steps. They are 0 otherwise.
  Vector grid{};
  /// Computed coordinates are good to these steps, which a writer takes if it must round and they
  /// fit its format. They are 0 if the writer must judge by the values.
  Vector suggested_grid{};
  bool columns_guessed = false;  ///< The file gave its attributes no names.
  /// If there are several, the attribute `scan` is each point's index into this list. A point whose
  /// `scan` lies beyond the list has no known station.
  std::vector<Pose> stations;
  /// The source has this many scans, counting those without a station. It may be 0 if each has one.
  std::size_t scans = 0;
  GpsClock clock;
  /// This is the value of a colour channel at its brightest, or 0 if the source does not say.
  double white = 0;
  /// These name what the source holds and the records do not, for a warning.
  std::vector<std::string> left_out;
  std::shared_ptr<const FormatExtras> extras;
};

/// Reads three numbers from a record, such as those of `PointLayout::position()`.
HEADRACE_ANYWHERE inline Vector position_of(const std::array<Slot, 3>& slots,
                                            const std::byte* record) {
  return {slots[0].read(record), slots[1].read(record), slots[2].read(record)};
}

}  // namespace headrace
