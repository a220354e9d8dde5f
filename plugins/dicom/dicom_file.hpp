// One DICOM file, through GDCM.
#pragma once

#include <headrace/volume_reader.hpp>

namespace headrace::dicom {

/// One picture of a file. Its place is in DICOM's axes, LPS, and in mm.
struct Frame {
  std::filesystem::path file;
  std::size_t index = 0;
  std::array<std::int64_t, 2> size{};  ///< Columns and rows.
  Vector position{};
  std::array<Vector, 2> axes{};  ///< Along a row, and down a column.
  Vector spacing{1, 1, 1};       ///< The third is what the header says, for a slice that is alone.
  double slope = 1;
  double intercept = 0;
};

struct Header {
  std::string series;  ///< Its unique identifier.
  std::int64_t series_number = 0;
  std::vector<Frame> frames;  ///< None for a report, or a picture that has no place in the patient.
  bool is_scout = false;
  bool is_index = false;  ///< A DICOMDIR.
};

/// Throws if the file is cut short.
Header read_header(const std::filesystem::path& file);

struct Pixels {
  std::vector<std::byte> bytes;  ///< Of all its frames.
  Scalar scalar = Scalar::uint8;
};

Pixels read_pixels(const std::filesystem::path& file);

}  // namespace headrace::dicom
