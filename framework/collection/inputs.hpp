// This file turns the files and folders on the command line into a list of inputs.
#pragma once

#include <filesystem>
#include <headrace/work_item.hpp>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/plan.hpp"

namespace headrace {

struct InputSearch {
  std::string merge;  ///< If not empty, all files are one input of this name.
  bool are_tiles = false;
  std::vector<const FormatInfo*> formats;
  /// These globs filter the files found in folders. A glob with a slash is matched against the path
  /// below the folder, and any other against the file's name.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  bool in_results = false;  ///< Whether to search result folders, but not their subfolders.
  std::vector<std::string> context;  ///< The patterns of `--context`.
  /// These are the pipeline's own patterns, which get no notice if they name nothing.
  std::vector<std::string> pipeline_context;
  bool takes_last_resorts = false;  ///< See `FileGroup::is_last_resort`.
};

/// Says which series an input is, if a `SeriesFinder` has found it.
struct SeriesOrigin {
  std::string identity;  ///< This is a checksum of `SeriesGroup::identity`.
  std::string stem;
  /// These are the names that an input would have as the only one in each of the series' folders.
  std::vector<std::filesystem::path> folder_names;
  /// The search gave the input this name, which differs from its present one if a stored result has
  /// decided that.
  std::string listed_name{};
};

struct FoundInput : WorkItem {
  /// Returns what messages call the input.
  std::string title() const { return files.size() == 1 && !region ? files.front().string() : name; }

  bool is_group = false;  ///< Whether the files are slices or frames, and not from `--merge`.
  std::optional<SeriesOrigin> series{};
};

struct FoundInputs {
  std::vector<FoundInput> inputs;
  std::vector<std::string>
      failures;  ///< One line for each folder that was unreadable or had no input.
  std::vector<std::string> notices;  ///< One line for each file or group that was left out.
  /// These files have no format that the pipeline reads, and are no input's context.
  std::vector<std::string> passed_over;
};

/// Returns the name of an input that is the whole of a folder which was named on the command line.
std::filesystem::path name_of_folder(const std::filesystem::path& folder);

/// Adds the formats that a plan reads, and its context files, to a search.
InputSearch search_for(const Plan& plan, InputSearch search = {});

/// A named file is an input whether it exists or not. Throws a `UsageError` if two different
/// files would share a result folder.
FoundInputs find_inputs(const std::vector<std::string>& arguments, const InputSearch& search,
                        const Catalog& catalog);

}  // namespace headrace
