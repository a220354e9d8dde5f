// These functions take file names apart, and keep new ones within the file system's limit.
#pragma once

#include <filesystem>
#include <string>

namespace headrace {

/// Linux allows this many bytes in one component of a path.
inline constexpr std::size_t most_name_bytes = 255;

std::string lower_case(std::string text);

/// Returns the last extension in lower case, with its dot.
std::string extension_of(const std::filesystem::path& file);

/// Returns the file's name without its extension. The stem of a.nii.gz is a.
std::string stem_of(const std::filesystem::path& file);

/// Returns `name` if it takes at most `room` bytes. Otherwise it cuts the name between two UTF-8
/// characters and appends a hash of the whole, so that different names stay different.
std::string shortened(const std::string& name, std::size_t room);

}  // namespace headrace
