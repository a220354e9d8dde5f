// These functions read and write small files in one piece.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace headrace {

/// Returns the file's content, or an empty string unless it is a readable regular file. Throws if
/// the process has run out of descriptors, since that says nothing about the file.
std::string read_file(const std::filesystem::path& file);
/// Throws a `filesystem_error` if the file cannot be written.
void write_file(const std::filesystem::path& file, std::string_view text);

}  // namespace headrace
