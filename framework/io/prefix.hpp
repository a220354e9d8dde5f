// Finds the folder that Headrace is installed in.
#pragma once

#include <filesystem>

namespace headrace {

/// The prefix is worked out from this library's own path, so an installation can be moved.
const std::filesystem::path& prefix();

}  // namespace headrace
