#include "grouping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <headrace/random_file.hpp>
#include <map>
#include <set>

namespace headrace::dicom {
namespace {

namespace fs = std::filesystem;

bool has_slices(const Header& header) {
  return !header.is_scout && (header.error.empty() ? !header.frames.empty() : header.size[0] > 0);
}

/// Returns the folders just before and after this one, by name. Looking into all of its siblings
/// would take quadratic time in a large archive.
Files adjacent_folders(const fs::path& folder) {
  std::error_code error;
  const fs::path own = fs::canonical(folder / ".", error);
  fs::path before;
  fs::path after;
  for (fs::directory_iterator at(own.parent_path(), error);
       !error && at != fs::directory_iterator(); at.increment(error)) {
    std::error_code ignored;
    const fs::path& other = at->path();
    if (!at->is_directory(ignored)) continue;
    if (other < own && other > before) before = other;
    if (other > own && (after.empty() || other < after)) after = other;
  }
  Files folders = {before, after};
  std::erase(folders, fs::path());
  return folders;
}

std::map<std::string, std::set<Vector>> positions_by_series(const std::vector<Header>& headers) {
  std::map<std::string, std::set<Vector>> positions;
  for (const Header& header : headers) {
    if (header.series.empty() || header.is_scout || header.stands_alone) continue;
    for (const Frame& frame : header.frames) positions[header.series].insert(frame.position);
  }
  return positions;
}

/// Adds a notice for each series that has further slices in an adjacent folder. A folder that
/// repeats a position holds a copy or another phase, and gets no notice.
void note_split_series(const Files& files, const std::vector<Header>& headers,
                       std::vector<FileGroup>& groups) {
  const auto own = positions_by_series(headers);
  if (own.empty()) return;
  for (const fs::path& folder : adjacent_folders(files.front().parent_path())) {
    const Files others = files_in(folder);
    if (others.empty()) continue;
    Files sample = {others.front(), others[others.size() / 2], others.back()};
    std::erase_if(sample, std::not_fn(is_dicom));
    const auto is_shared = [&](const Header& header) { return own.contains(header.series); };
    if (std::ranges::none_of(read_headers(sample), is_shared)) continue;
    for (const auto& [series, positions] : positions_by_series(read_headers(others))) {
      const auto found = own.find(series);
      const auto is_repeated = [&](const Vector& at) { return found->second.contains(at); };
      if (found == own.end() || std::ranges::any_of(positions, is_repeated)) continue;
      const auto first = std::ranges::find(headers, series, &Header::series);
      groups.push_back({"split",
                        {files[first - headers.begin()]},
                        fmt::format("its series continues in {}; only --merge NAME, given both "
                                    "folders, reads them as one volume",
                                    folder.string())});
    }
  }
}

}  // namespace

std::vector<FileGroup> group_series(const Files& files) {
  const std::vector<Header> headers = read_headers(files);
  std::map<std::string, std::int64_t> numbers;
  for (const Header& header : headers) {
    if (has_slices(header) && !header.stands_alone) {
      numbers.emplace(header.series, header.series_number);
    }
  }
  std::map<std::pair<std::int64_t, std::string>, Files> series;
  std::vector<FileGroup> groups;
  Files others;
  Files broken;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Header& header = headers[i];
    if (has_slices(header) && header.stands_alone) {
      groups.push_back({files[i].filename(), {files[i]}});
    } else if (numbers.contains(header.series) && !header.is_dicomdir) {
      series[{numbers[header.series], header.series}].push_back(files[i]);
    } else if (!header.is_dicomdir) {
      (header.error.empty() || header.is_scout ? others : broken).push_back(files[i]);
    }
  }
  if (series.empty() && !broken.empty()) series[{}] = {};
  // A label that is not a file's name makes the only input take the folder's name.
  if (series.empty() && groups.size() == 1) groups[0].label += "-frames";
  if (series.empty() && !others.empty()) {
    groups.push_back(
        {"scouts", others,
         groups.empty()
             ? "left out, as the folder has only scout images and other files that are no slices"
             : "left out, with any other files here that are no slices"});
  }
  std::map<std::int64_t, int> uses;
  for (auto& [key, members] : series) {
    members.insert(members.end(), broken.begin(), broken.end());
    if (uses.empty()) members.insert(members.end(), others.begin(), others.end());
    const int use = ++uses[key.first];
    groups.push_back(
        {fmt::format("series-{}{}", key.first, use > 1 ? fmt::format("-{}", use) : ""), members});
  }
  note_split_series(files, headers, groups);
  return groups;
}

}  // namespace headrace::dicom
