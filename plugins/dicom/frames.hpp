// Finds where each frame of a DICOM file lies, and how its stored numbers become values.
#pragma once

#include <vector>

#include "dicom_file.hpp"
#include "tags.hpp"

namespace headrace::dicom {

/// Returns whether the file has several frames but states at most the first one's position, as RT
/// Dose and some cone-beam CT files do.
bool has_implied_positions(const DataSet& set, double count);

/// Returns the file's `count` frames, or none if any lacks a position, as in a screen capture.
std::vector<Frame> frames_of(const DataSet& set, double count);

}  // namespace headrace::dicom
