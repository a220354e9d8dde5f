// Reads the headers of DICOM files through GDCM.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <headrace/scalar.hpp>
#include <headrace/table.hpp>
#include <string>
#include <vector>

#include "pixels/pixel_layout.hpp"

namespace headrace::dicom {

using Files = std::vector<std::filesystem::path>;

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
  /// Stored numbers from the first of these to the second are padding. By default none is.
  std::array<double, 2> padding{1, 0};
  /// These numbers may tell apart frames at one position, such as the acquisition's or the echo's
  /// number. The most telling comes first, and a missing one is 0.
  std::array<double, 6> phase_keys{};
  double number = 0;  ///< The file's instance number, or 0 if it has none.

  bool operator==(const Frame&) const = default;
};

struct Header {
  std::string series;    ///< The series' UID, or empty if the header could not be read that far.
  std::string instance;  ///< The SOP instance UID, which copies of a file share.
  /// This names the series, its study and its patient, since anonymisers may reuse a series' UID.
  std::string identity;
  std::int64_t series_number = 0;
  /// The numbers of columns and rows, or zeros unless the picture is grey.
  std::array<std::int64_t, 2> size{};
  /// It is empty for a report, and for a picture that has no position in the patient.
  std::vector<Frame> frames;
  PixelLayout pixels;
  bool is_scout = false;
  /// It is true if the file has several frames and states only the first one's position. Such a
  /// file is a whole volume, whatever else its series holds.
  bool stands_alone = false;
  bool is_dicomdir = false;  ///< It is true for a DICOMDIR, which only lists other files.
  std::string error;         ///< Says why the file cannot be used, or is empty if it can.
};

/// Returns one header for each file. A damaged file sets its header's `error`, and does not throw.
std::vector<Header> read_headers(const std::vector<std::filesystem::path>& files);

/// Returns whether the file has DICOM's marker.
bool is_dicom(const std::filesystem::path& file);

/// Returns what messages call a file of a series. That is its name, after that of its folder if the
/// series lies in several.
std::string name_of(std::size_t file, const Files& files);
std::string name_of(const Frame& frame, const Files& files);

}  // namespace headrace::dicom
