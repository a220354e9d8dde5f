// Describes the parts of a LAS file, as the ASPRS specifications 1.0 to 1.4 lay them out.
#pragma once

#include <headrace/point_reader.hpp>

#include "points/io/binary_records.hpp"

namespace headrace::points::las {

/// These are the offsets of the header's fields in bytes.
namespace at {
inline constexpr std::size_t encoding = 6, minor_version = 25, software = 58, header_size = 94,
                             points_start = 96, record_count = 100, format = 104, stride = 105,
                             legacy_count = 107, legacy_returns = 111, scale = 131, offset = 155,
                             bounds = 179, waveforms = 227, extended_start = 235,
                             extended_count = 243, count = 247, returns = 255;
}  // namespace at

inline constexpr std::size_t oldest_header_size = 227;
inline constexpr std::size_t newest_header_size = 375;
inline constexpr std::size_t record_header_size = 54;
inline constexpr std::size_t extended_header_size = 60;
/// This many bytes describe one attribute in the extra bytes.
inline constexpr std::size_t description_size = 192;

/// These are the data types of extra bytes, which LAS numbers from 1.
inline constexpr std::array extra_types = {
    Scalar::uint8, Scalar::int8,   Scalar::uint16, Scalar::int16,   Scalar::uint32,
    Scalar::int32, Scalar::uint64, Scalar::int64,  Scalar::float32, Scalar::float64};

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
  const Vlr* find(std::string_view owner, std::uint16_t id) const;
  /// Returns the points' fields, coordinate system and units.
  PointLayout layout() const;

  std::string header;
  std::vector<Vlr> records;
  std::string gap;  ///< These bytes lie between the VLRs and the points.
  std::vector<Vlr> extended_records;
  std::shared_ptr<const RandomFile> file;
};

/// Returns the fields that a point format defines, with unscaled coordinates.
PointLayout standard_layout(int format);

}  // namespace headrace::points::las
