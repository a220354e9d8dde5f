// DICOM files, through GDCM.
#pragma once

#include <headrace/volume_reader.hpp>

#include "apart.hpp"

namespace headrace::dicom {

/// One picture of a file. Its place is in DICOM's axes, LPS, and in mm.
struct Frame {
  std::size_t file = 0;  ///< Among those that were read together.
  std::size_t index = 0;
  Vector position{};
  std::array<Vector, 2> axes{};  ///< Along a row, and down a column.
  Vector spacing{1, 1, 1};       ///< The third is what the header says, for a slice that is alone.
  double slope = 1;
  double intercept = 0;
};

struct Header {
  std::string series;  ///< Its unique identifier; empty if the header could not be read that far.
  std::int64_t series_number = 0;
  std::array<std::int64_t, 2> size{};  ///< Columns and rows, if it is grey.
  std::vector<Frame> frames;  ///< None for a report, or a picture that has no place in the patient.
  bool is_scout = false;
  bool is_index = false;  ///< A DICOMDIR.
  std::string flaw;       ///< Why it cannot be used.
};

std::vector<Header> read_headers(const std::vector<std::filesystem::path>& files);

/// The pixels of one file after another, each with all its frames.
class PixelFiles {
 public:
  explicit PixelFiles(std::vector<std::filesystem::path> files);
  void read_next();

  std::string bytes;
  Scalar scalar = Scalar::uint8;

 private:
  Apart child_;
};

}  // namespace headrace::dicom
