// Inflates files in DICOM's deflated transfer syntax. GDCM's own inflation cannot tell the end of a
// small file from a file that is cut short.
#pragma once

#include <headrace/random_file.hpp>
#include <optional>
#include <string>

namespace headrace::dicom {

/// Returns the bytes of an equivalent file that is not deflated, or nothing if `file` is not
/// deflated. Throws an `Error` if the deflated data is damaged or cut short.
std::optional<std::string> inflated(const RandomFile& file);

}  // namespace headrace::dicom
