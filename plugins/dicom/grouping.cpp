#include "grouping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "joining.hpp"

namespace headrace::dicom {
namespace {

using Indices = std::vector<std::size_t>;

bool has_slices(const Header& header) {
  return !header.is_scout && (header.error.empty() ? !header.frames.empty() : header.size[0] > 0);
}

SeriesGroup group_of(std::string label, const Indices& members, const Files& files) {
  SeriesGroup group;
  group.label = std::move(label);
  for (const std::size_t i : members) group.files.push_back(files[i]);
  return group;
}

/// Gives a group the identity and the outline of the slices among its own files.
void describe(SeriesGroup& group, const Indices& own, const std::vector<Header>& headers) {
  std::vector<const Header*> slices;
  for (const std::size_t i : own) {
    if (has_slices(headers[i])) slices.push_back(&headers[i]);
  }
  if (slices.empty()) return;
  group.identity = slices.front()->identity;
  group.stem = fmt::format("series-{}", slices.front()->series_number);
  if (slices.front()->stands_alone) {
    group.identity += slices.front()->instance;
  } else if (!slices.front()->series.empty()) {
    group.outline = outline_of(slices);
  }
}

}  // namespace

std::vector<SeriesGroup> group_series(const Files& files) {
  const std::vector<Header> headers = read_headers(files);
  std::map<std::string, std::int64_t> numbers;
  for (const Header& header : headers) {
    if (has_slices(header) && !header.stands_alone) {
      numbers.emplace(header.series, header.series_number);
    }
  }
  std::map<std::pair<std::int64_t, std::string>, Indices> series;
  std::vector<SeriesGroup> groups;
  Indices others;
  Indices broken;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Header& header = headers[i];
    if (has_slices(header) && header.stands_alone) {
      describe(groups.emplace_back(group_of(files[i].filename(), {i}, files)), {i}, headers);
    } else if (numbers.contains(header.series) && !header.is_dicomdir) {
      series[{numbers[header.series], header.series}].push_back(i);
    } else if (!header.is_dicomdir) {
      (header.error.empty() || header.is_scout ? others : broken).push_back(i);
    }
  }
  if (series.empty() && !broken.empty()) series[{}] = {};
  // A label that is not a file's name makes the only input take the folder's name.
  if (series.empty() && groups.size() == 1) groups[0].label += "-frames";
  if (series.empty() && !others.empty()) {
    const char* notice =
        groups.empty()
            ? "left out, as the folder has only scout images and other files that are no slices"
            : "left out, with any other files here that are no slices";
    groups.emplace_back(group_of("scouts", others, files)).left_out_as = notice;
  }
  std::map<std::int64_t, int> uses;
  for (const auto& [key, own] : series) {
    Indices members = own;
    members.insert(members.end(), broken.begin(), broken.end());
    if (uses.empty()) members.insert(members.end(), others.begin(), others.end());
    const int use = ++uses[key.first];
    const std::string label =
        fmt::format("series-{}{}", key.first, use > 1 ? fmt::format("-{}", use) : "");
    describe(groups.emplace_back(group_of(label, members, files)), own, headers);
  }
  return groups;
}

}  // namespace headrace::dicom
