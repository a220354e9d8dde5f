// Describes the parts of a LAS file, as the ASPRS specifications 1.0 to 1.5 lay them out.
#pragma once

#include <headrace/point_reader.hpp>

#include "points/io/binary_records.hpp"

namespace headrace::points::las {

/// These are the offsets of the header's fields in bytes.
namespace at {
inline constexpr std::size_t source_id = 4, encoding = 6, minor_version = 25, software = 58,
                             header_size = 94, points_start = 96, record_count = 100, format = 104,
                             stride = 105, legacy_count = 107, legacy_returns = 111, scale = 131,
                             offset = 155, bounds = 179, waveforms = 227, extended_start = 235,
                             extended_count = 243, count = 247, returns = 255, max_gps_time = 375,
                             min_gps_time = 383, time_offset = 391;
}  // namespace at

/// These are the bits of the header's global encoding.
namespace encoding {
inline constexpr std::uint16_t standard_time = 1, internal_waveforms = 2, external_waveforms = 4,
                               waveforms = internal_waveforms | external_waveforms,
                               synthetic_returns = 8, wkt = 16, offset_time = 64;
}  // namespace encoding

inline constexpr std::size_t oldest_header_size = 227;
inline constexpr std::size_t newest_header_size = 375;  ///< Headrace writes this one, of LAS 1.4.
inline constexpr std::size_t version_1_5_header_size = 393;
inline constexpr std::size_t record_header_size = 54;
inline constexpr std::size_t extended_header_size = 60;
/// This many bytes describe one attribute in the extra bytes.
inline constexpr std::size_t description_size = 192;

/// These are the data types of extra bytes, which LAS numbers from 1.
inline constexpr std::array extra_types = {
    Scalar::uint8, Scalar::int8,   Scalar::uint16, Scalar::int16,   Scalar::uint32,
    Scalar::int32, Scalar::uint64, Scalar::int64,  Scalar::float32, Scalar::float64};

/// Says which fields a point format has.
struct PointFormat {
  static PointFormat of(int number);
  /// Returns the number of the smallest format that has at least these fields.
  int number() const;

  bool is_new = false;  ///< It is one of the formats from 6 on, with their wider fields.
  bool has_time = false;
  bool has_colour = false;
  bool has_nir = false;
  bool has_waveforms = false;
};

/// A variable-length record (VLR), or an extended one (EVLR), with its header.
struct Vlr {
  static Vlr make(std::string_view owner, std::uint16_t id, std::string_view payload);

  std::string_view owner() const {
    return std::string_view(bytes).substr(2, strnlen(&bytes[2], 16));
  }
  std::uint16_t id() const { return number_at<std::uint16_t>(bytes, 18); }
  bool is(std::string_view its_owner, std::uint16_t its_id) const {
    return owner() == its_owner && id() == its_id;
  }
  bool is_projection() const { return owner() == "LASF_Projection"; }
  std::string_view payload() const { return std::string_view(bytes).substr(header_size); }

  std::string bytes;
  std::size_t header_size = record_header_size;
  /// For a large EVLR, such as waveforms, `bytes` has only the header. These two say where its
  /// payload lies in the source file.
  std::uint64_t rest_offset = 0;
  std::uint64_t rest_size = 0;
};

/// Holds everything in a file except its points, and the records that describe only their
/// compression or order.
struct Metadata : FormatExtras {
  int minor_version() const { return number_at<std::uint8_t>(header, at::minor_version); }
  int format() const { return number_at<std::uint8_t>(header, at::format) & 0x3f; }
  /// Returns whether the header has LAS 1.4's 64-bit counts and the offset of the EVLRs.
  bool is_version_1_4() const {
    return minor_version() >= 4 && header.size() >= newest_header_size;
  }
  /// Returns whether the header has LAS 1.5's range and offset of the GPS times.
  bool is_version_1_5() const {
    return minor_version() >= 5 && header.size() >= version_1_5_header_size;
  }
  std::size_t stride() const { return number_at<std::uint16_t>(header, at::stride); }
  bool has_encoding(std::uint16_t bits) const {
    return (number_at<std::uint16_t>(header, at::encoding) & bits) != 0;
  }
  /// Returns the slot of x, y or z.
  Slot axis(int index) const;
  GpsClock clock() const;
  const Vlr* find(std::string_view owner, std::uint16_t id) const;
  /// Returns the points' fields and their clock.
  PointLayout attributes() const;
  /// Returns the `attributes` with their coordinate system and units.
  PointLayout layout() const;

  void set_encoding(std::uint16_t bits, bool are_set);
  /// Sets the scale and offset of x, y or z to the slot's.
  void set_axis(int index, const Slot& slot);
  /// Before LAS 1.5 the only offset is that of adjusted standard time, which `clock` then returns.
  void set_clock(const GpsClock& clock);
  /// Gives the header this minor version, and its size.
  void set_version(int minor);
  void require_version(int minor) {
    if (minor_version() < minor || (minor == 4 && !is_version_1_4())) set_version(minor);
  }
  /// Removes the VLRs and EVLRs for which `test` is true.
  template <class Test>
  void remove_if(Test test) {
    std::erase_if(records, test);
    std::erase_if(extended_records, test);
  }

  std::string header;
  std::vector<Vlr> records;
  std::string gap;  ///< These bytes lie between the VLRs and the points.
  std::vector<Vlr> extended_records;
  std::shared_ptr<const RandomFile> file;
  bool had_copc_index = false;  ///< That index is not among the records.
};

/// Returns what the layout has of a LAS source, or null.
inline const Metadata* metadata_of(const PointLayout& layout) {
  return dynamic_cast<const Metadata*>(layout.extras.get());
}

/// Returns the fields that a point format defines, with unscaled coordinates.
PointLayout standard_layout(int format);

}  // namespace headrace::points::las
