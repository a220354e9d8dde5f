// From the command line's files and folders to a list of inputs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "pipeline/catalog.hpp"

namespace headrace {

struct InputSearch {
  std::string merge;  ///< If not empty, all files are one input of this name.
  std::vector<const FormatInfo*> formats;
  /// Globs for files found in folders. One with a slash is matched against the path below the
  /// folder, and any other against the name.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  bool in_results = false;  ///< Whether result folders are searched too, though nothing below them.
};

struct FoundInput {
  /// Returns what `{stem}` stands for in the names of result files. An input that is not named
  /// after a file, such as a folder of slices or a merged cloud, gives its whole name.
  std::string stem() const {
    return name.filename() == file.filename() && !is_group ? stem_of(name)
                                                           : name.filename().string();
  }
  /// For messages.
  std::string title() const { return file.native().find('\0') == std::string::npos ? file : name; }

  std::filesystem::path file;  ///< Several have a zero byte between them.
  std::filesystem::path name;  ///< Its name, or its path below the folder that it was found in.
  bool is_group = false;       ///< Its files are parts of one thing, and not merged by the user.
};

struct FoundInputs {
  std::vector<FoundInput> inputs;
  std::vector<std::string> failures;  ///< One line for each folder that was unreadable or bare.
  std::vector<std::string> notices;   ///< Of files that were left out.
  std::size_t passed_over = 0;        ///< Files of no kind that the pipeline reads.
  std::filesystem::path first_passed_over;
};

/// A named file is an input whether it exists or not. Throws a `UsageError` if two different
/// files would share a result folder.
FoundInputs find_inputs(const std::vector<std::string>& arguments, const InputSearch& search,
                        const Catalog& catalog);

}  // namespace headrace
