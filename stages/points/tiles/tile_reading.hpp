// Works out which points `points.read` gives under `--tiles`, and reads those that come from parts
// of files.
#pragma once

#include "points/tiles/spool_cache.hpp"

namespace headrace::points {

/// Says which files are read whole, and which only where they meet the tile and its margin.
struct TileFiles {
  /// `option` names the tile's own file, or others, such as a reference.
  TileFiles(Feed& feed, const InputFile& option, const ReadSettings& settings);

  bool is_input = false;
  std::vector<std::filesystem::path> whole;
  std::vector<LocatedFile> partial;
  /// These files give the stream its layout. They are the whole ones, if there are any.
  std::vector<std::filesystem::path> for_layout;
  /// Those files are opened so. A tile that states no units is assumed to be in the project's
  /// system.
  OpenSettings opening;
  /// This reads the first of those files, if it had to be opened to find that out.
  std::unique_ptr<PointReader> first_reader;
};

/// Holds records on the host, in the stream's layout.
struct PartialRecords {
  std::vector<std::byte> own;
  std::vector<std::byte> margin;
};

PartialRecords read_partial_files(Feed& feed, const TileFiles& files, const PointLayout& layout,
                                  const ReadSettings& settings);

}  // namespace headrace::points
