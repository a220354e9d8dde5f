// Finds the data file that a detached header names.
#pragma once

#include <filesystem>
#include <string>

namespace headrace::volume {

/// Returns the path of the data file that a header names. So that a header cannot copy other files
/// into a result, this throws unless that is a regular file which, after following links, lies
///  - in or below the folder of the header, or of the file to which the header links, or
///  - in the store of git-annex, DVC or Nextflow that holds the header or belongs to its project.
std::filesystem::path data_file_beside(const std::filesystem::path& header,
                                       const std::string& name);

}  // namespace headrace::volume
