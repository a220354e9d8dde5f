// This header lets a format say which series its groups of files belong to, where their content
// tells that. Headrace then reads a series that lies in several folders as one input, and keeps
// each result with its own series. Register the finder for the format's name:
//   registry.extend<MyFinder>("mine", {"mine"});
#pragma once

#include <any>
#include <cstddef>
#include <filesystem>
#include <headrace/plugin.hpp>
#include <span>
#include <string>
#include <vector>

namespace headrace {

/// Holds the files that one folder has of one series.
struct SeriesGroup : FileGroup {
  /// All parts and copies of a series have the same identity, whatever their files are called. It
  /// is empty if it is unknown. A run records only its checksum.
  std::string identity;
  /// The label begins with this whatever else the folder holds, as series-2-3 does with series-2.
  std::string stem;
  /// This is what `join` needs to know of the group. A group without it is never joined.
  std::any outline;
};

struct SeriesJoin {
  std::vector<std::size_t>
      parts;  ///< These are two or more indices of outlines, in ascending order.
  /// If this is not empty, the parts stay apart after all, and the user is told this reason.
  std::string objection;
};

class HEADRACE_API SeriesFinder {
 public:
  static constexpr const char* extension_kind = "series finder";
  using ExtensionInterface = SeriesFinder;

  virtual ~SeriesFinder() = default;

  /// The search for inputs calls this in place of `Format::group`, which must give the same groups.
  virtual std::vector<SeriesGroup> group(const std::vector<std::filesystem::path>& files) const = 0;
  /// Takes the outlines of groups with one identity, in the order in which they were found, and
  /// returns those that together are one input. A copy of a series is joined with nothing.
  virtual std::vector<SeriesJoin> join(std::span<const std::any* const> outlines) const = 0;
};

}  // namespace headrace
