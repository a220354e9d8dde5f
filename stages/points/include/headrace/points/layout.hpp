// How a point's record is laid out. Records stay as their file had them, so nothing is lost.
#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <headrace/table.hpp>
#include <memory>
#include <string>
#include <vector>

namespace headrace {

/// Where one number lies in a record.
struct Slot {
  HEADRACE_ANYWHERE double stored(const std::byte* record) const {
    const std::byte* at = record + offset;
    if (bits != 0) return static_cast<unsigned>(*at) >> shift & ((1U << bits) - 1);
    switch (scalar) {
      case Scalar::uint8: return load_unaligned<std::uint8_t>(at);
      case Scalar::int8: return load_unaligned<std::int8_t>(at);
      case Scalar::uint16: return load_unaligned<std::uint16_t>(at);
      case Scalar::int16: return load_unaligned<std::int16_t>(at);
      case Scalar::uint32: return load_unaligned<std::uint32_t>(at);
      case Scalar::int32: return load_unaligned<std::int32_t>(at);
      case Scalar::uint64: return static_cast<double>(load_unaligned<std::uint64_t>(at));
      case Scalar::int64: return static_cast<double>(load_unaligned<std::int64_t>(at));
      case Scalar::float32: return load_unaligned<float>(at);
      case Scalar::float64: break;
    }
    return load_unaligned<double>(at);
  }
  HEADRACE_ANYWHERE double read(const std::byte* record) const {
    return stored(record) * scale + add;
  }

  /// Into a record that starts as zeros. A slot of whole numbers rounds, and takes NaN as 0.
  void write(double value, std::byte* record) const {
    value = (value - add) / scale;
    if (!is_real()) value = std::isnan(value) ? 0 : std::nearbyint(value);
    if (bits != 0) {
      record[offset] |= static_cast<std::byte>(static_cast<unsigned>(value) << shift);
      return;
    }
    visit(scalar, [&](auto number) {
      number = static_cast<decltype(number)>(value);
      std::memcpy(record + offset, &number, sizeof(number));
    });
  }

  bool is_scaled() const { return scale != 1 || add != 0; }
  bool is_real() const { return scalar == Scalar::float32 || scalar == Scalar::float64; }
  bool operator==(const Slot&) const = default;

  Scalar scalar = Scalar::float64;
  std::uint32_t offset = 0;
  std::uint8_t shift = 0;
  std::uint8_t bits = 0;  ///< Of a field within one byte; 0 for a whole number.
  double scale = 1;
  double add = 0;
};

struct Field {
  std::string name;
  Slot slot;
  bool untyped = false;  ///< From text, so a writer may pick any type that holds its values.

  bool operator==(const Field&) const = default;
};

/// Where a scanner stood. The rotation is yaw, pitch and roll, in degrees.
struct Pose {
  Vector eye{};
  Vector rotation{};
};

/// What one format knows of a file and only its own writer can use, such as LAS's header.
struct HEADRACE_API FormatExtras {
  virtual ~FormatExtras() = default;
};

/// GeoTIFF's tags 34735, 34736 and 34737, as LAS stores them.
struct GeoKeys {
  std::string directory;
  std::string numbers;
  std::string texts;
};

struct PointLayout {
  /// Appends a field to the record.
  Field& add(std::string name, Scalar scalar) {
    fields.push_back({std::move(name), {scalar, static_cast<std::uint32_t>(stride)}});
    stride += size_of(scalar);
    return fields.back();
  }

  const Field* find(std::string_view name) const {
    for (const Field& field : fields) {
      if (field.name == name) return &field;
    }
    return nullptr;
  }

  std::array<Slot, 3> position() const {
    return {fields.at(0).slot, fields.at(1).slot, fields.at(2).slot};
  }

  /// x, y and z first. Colour is red, green and blue; see docs/scans.md for the other usual names.
  std::vector<Field> fields;
  std::size_t stride = 0;
  std::uint64_t most_points = 0;  ///< In the whole stream, with those that will be skipped.
  std::string format;             ///< The source's, as `points.write` names it.
  /// WKT; or EPSG:code, which +code and a remark on the heights may follow; or a name for
  /// `geo_keys`.
  std::string coordinate_system;
  GeoKeys geo_keys;               ///< If the source has them.
  std::string units = "unknown";  ///< Or metre, foot, us-survey-foot, degree.
  bool columns_guessed = false;   ///< The file gave its attributes no names.
  std::vector<Pose> stations;
  std::vector<std::string> left_out;  ///< What the source holds and the records do not.
  std::shared_ptr<const FormatExtras> extras;
};

HEADRACE_ANYWHERE inline Vector position_of(const std::array<Slot, 3>& slots,
                                            const std::byte* record) {
  return {slots[0].read(record), slots[1].read(record), slots[2].read(record)};
}

}  // namespace headrace
