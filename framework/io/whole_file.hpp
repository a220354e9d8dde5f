// Small files, read and written in one piece.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace headrace {

/// Empty unless it is a regular file that can be read. Running out of descriptors says nothing of
/// the file, so that throws.
std::string read_file(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, std::string_view text);

}  // namespace headrace
