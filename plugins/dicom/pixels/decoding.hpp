// Decodes pixels through GDCM. A damaged file can crash these functions, so only a child process
// calls them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "../dicom_file.hpp"

namespace headrace::dicom {

/// Returns the stored numbers of one frame of a file with encapsulated pixels.
std::string decode_frame(const std::filesystem::path& file, const Header& header,
                         std::size_t index);

/// Returns the stored numbers of all frames of any file.
std::string decode_file(const std::filesystem::path& file, const Header& header);

}  // namespace headrace::dicom
