// Remembers the headers that were parsed last. A run parses a series to find it, and its workers,
// which are forked afterwards, then need not parse it again to read it.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <mutex>

#include "dicom_file.hpp"

namespace headrace::dicom {

/// Holds a hash of a file's path, and its inode, size and change time. All are 0 if it is missing.
using FileVersion = std::array<std::int64_t, 5>;

FileVersion version_of(const std::filesystem::path& file);

/// Returns the mutex to hold while parsing the files that start with this one. If two stages open a
/// series at once, the second then waits and recalls its headers.
std::mutex& parsing_mutex(const std::filesystem::path& first_file);

/// Sets `header` and returns true if that of this version is remembered.
bool recall_header(const FileVersion& version, Header& header);
/// Older headers may be forgotten to make room.
void remember_header(const FileVersion& version, const Header& header);

}  // namespace headrace::dicom
