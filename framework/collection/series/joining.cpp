#include "collection/series/joining.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace headrace {
namespace {

namespace fs = std::filesystem;
using SeriesParts = std::vector<const SeriesPart*>;

fs::path absolute_folder_of(const FoundInput& input) {
  return fs::absolute(input.files.front()).lexically_normal().parent_path();
}

struct SharedFolder {
  fs::path path;
  fs::path name;
};

/// Returns the nearest folder that holds all the parts, unless it lies above the one that was
/// searched.
std::optional<SharedFolder> shared_folder(const SeriesParts& parts, const FoundInputs& found) {
  fs::path folder = absolute_folder_of(found.inputs[parts.front()->input]);
  fs::path below = parts.front()->below;
  for (const SeriesPart* part : parts) {
    const fs::path own = absolute_folder_of(found.inputs[part->input]);
    while (std::ranges::mismatch(folder, own).in1 != folder.end()) {
      if (below.empty()) return std::nullopt;
      folder = folder.parent_path();
      below = below.parent_path();
    }
  }
  return SharedFolder{folder, below.empty() ? name_of_folder(folder) : below};
}

std::map<fs::path, std::size_t> count_inputs_below_folders(const FoundInputs& found) {
  std::map<fs::path, std::size_t> counts;
  for (const FoundInput& input : found.inputs) {
    fs::path folder;
    for (const fs::path& name : absolute_folder_of(input)) ++counts[folder /= name];
  }
  return counts;
}

/// Returns the parts of each series that is to be joined, and adds a notice for those that are not.
std::vector<SeriesParts> find_joins(FoundInputs& found, const std::vector<SeriesPart>& parts) {
  std::map<std::pair<const SeriesFinder*, std::string>, SeriesParts> by_identity;
  for (const SeriesPart& part : parts) {
    by_identity[{part.finder, part.origin.identity}].push_back(&part);
  }
  std::vector<SeriesParts> joins;
  for (const auto& [key, alike] : by_identity) {
    if (alike.size() < 2) continue;
    std::vector<const std::any*> outlines;
    for (const SeriesPart* part : alike) outlines.push_back(&part->outline);
    for (const SeriesJoin& join : key.first->join(outlines)) {
      SeriesParts members;
      for (const std::size_t i : join.parts) members.push_back(alike.at(i));
      if (join.objection.empty()) {
        joins.push_back(members);
        continue;
      }
      found.notices.push_back(
          fmt::format("{}: {} claims to be of the same series, but is read apart, since {}",
                      found.inputs[members[0]->input].files.front().string(),
                      found.inputs[members[1]->input].files.front().string(), join.objection));
    }
  }
  return joins;
}

}  // namespace

void join_series(FoundInputs& found, const std::vector<SeriesPart>& parts) {
  const std::vector<SeriesParts> joins = find_joins(found, parts);
  if (joins.empty()) return;
  const std::map<fs::path, std::size_t> inputs_below = count_inputs_below_folders(found);
  for (const SeriesParts& members : joins) {
    const std::optional<SharedFolder> shared = shared_folder(members, found);
    FoundInput& whole = found.inputs[members.front()->input];
    SeriesOrigin origin = members.front()->origin;
    for (const SeriesPart* part : std::span(members).subspan(1)) {
      std::ranges::move(std::exchange(found.inputs[part->input].files, {}),
                        std::back_inserter(whole.files));
      origin.folder_names.push_back(part->origin.folder_names.front());
    }
    if (shared) origin.folder_names.push_back(shared->name);
    if (shared && inputs_below.at(shared->path) == members.size()) whole.name = shared->name;
    whole.is_group = true;
    whole.series = origin;
  }
  std::erase_if(found.inputs, [](const FoundInput& input) { return input.files.empty(); });
}

}  // namespace headrace
