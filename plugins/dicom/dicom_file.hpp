// Reads the headers and pixels of DICOM files through GDCM.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <headrace/scalar.hpp>
#include <headrace/table.hpp>
#include <string>
#include <vector>

#include "subprocess.hpp"

namespace headrace::dicom {

/// One picture in a file. Positions and directions are in DICOM's LPS coordinates, in mm.
struct Frame {
  std::size_t file = 0;   ///< The file's index in the list that `read_headers` was given.
  std::size_t index = 0;  ///< The frame's index in its file.
  Vector position{};
  std::array<Vector, 2> axes{};  ///< The directions along a row and down a column.
  /// The spacing along x, y and z. The header's z spacing is used only if the volume has one slice.
  Vector spacing{1, 1, 1};
  double slope = 1;
  double intercept = 0;
};

struct Header {
  std::string series;  ///< The series' UID, or empty if the header could not be read that far.
  std::int64_t series_number = 0;
  /// The numbers of columns and rows, or zeros unless the picture is grey.
  std::array<std::int64_t, 2> size{};
  /// It is empty for a report, and for a picture that has no position in the patient.
  std::vector<Frame> frames;
  bool is_scout = false;
  bool is_dicomdir = false;  ///< It is true for a DICOMDIR, which only lists other files.
  std::string error;         ///< Says why the file cannot be used, or is empty if it can.
};

/// Returns one header for each file. A damaged file sets its header's `error`, and does not throw.
std::vector<Header> read_headers(const std::vector<std::filesystem::path>& files);

/// Decodes the pixels of one file after another.
class PixelReader {
 public:
  explicit PixelReader(std::vector<std::filesystem::path> files);
  /// Sets `bytes` and `scalar` from all frames of the next file. Throws if that file is damaged.
  void read_next();

  std::string bytes;
  Scalar scalar = Scalar::uint8;

 private:
  Subprocess child_;
};

}  // namespace headrace::dicom
