#include "collection/inputs.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "collection/checksum.hpp"
#include "collection/context_files.hpp"
#include "collection/folder_walk.hpp"
#include "collection/run_record.hpp"
#include "collection/series/joining.hpp"
#include "collection/stray_files.hpp"
#include "pipeline/problems.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

bool matches_any(const std::vector<std::string>& globs, const fs::path& below) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    const fs::path subject = glob.find('/') == std::string::npos ? below.filename() : below;
    return fnmatch(glob.c_str(), subject.c_str(), 0) == 0;
  });
}

FoundInput input_of(const fs::path& file, const fs::path& name) { return {WorkItem(name, {file})}; }

class Finder {
 public:
  Finder(const InputSearch& search, const Catalog& catalog) : search_(search), catalog_(catalog) {}

  void search_tree(const fs::path& root) { walk_.run(root); }

  void search_folder(const fs::path& folder, const fs::path& below) {
    const std::optional<RunRecord> record = below.empty() ? std::nullopt : read_record(folder);
    // A collection's files are about all the inputs, so none of them is a further input.
    if (record && record->provenance.collection) return;
    const bool is_result = record.has_value();
    if (is_result && !search_.in_results) {
      has_skipped_results = true;
      return;
    }
    std::vector<fs::directory_entry> entries;
    std::error_code error;
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
         at.increment(error)) {
      if (!at->path().filename().string().starts_with('.')) entries.push_back(*at);
    }
    if (error) found.failures.push_back(fmt::format("{}: {}", folder.string(), error.message()));
    std::ranges::sort(entries, {}, &fs::directory_entry::path);
    std::vector<fs::path> parts;
    for (const auto& entry : entries) {
      const fs::path name = below / entry.path().filename();
      // A broken link is an input that has gone missing, which should fail and not be passed over.
      // Whatever its name, it may have led to a folder, without which a merged input is incomplete.
      if (!search_.merge.empty() && !entry.exists(error) && !matches_any(search_.exclude, name)) {
        found.failures.push_back(entry.path().string() +
                                 ": the link is broken; mend it, or leave it out with --exclude");
      } else if (entry.is_regular_file(error) || !entry.exists(error)) {
        if (!is_wanted(name)) continue;
        const FormatInfo* format = format_of(entry.path());
        if (format == nullptr) {
          if (!is_result) found.passed_over.push_back(entry.path());
        } else if (format->groups) {
          parts.push_back(entry.path());
        } else {
          found.inputs.push_back(input_of(entry.path(), name));
        }
      } else if (!is_result && entry.is_directory(error)) {
        // With its slash, a folder matches old/ and old/*, but no glob for the names of files.
        if (!matches_any(search_.exclude, name / "")) walk_.descend(entry, name);
      }
    }
    add_groups(parts, below);
  }

  /// Groups files that were named one by one, as when the shell expands reel/*.dpx. A file that
  /// joins no group is an input of its own. So is the only one in its folder, unless the files
  /// that were named in other folders continue its series.
  void add_named(const std::vector<fs::path>& files, bool has_other_folders) {
    const SeriesFinder* finder = series_finder_of(*format_of(files.front()));
    if (files.size() == 1 && has_other_folders && finder != nullptr) {
      for (SeriesGroup& group : finder->group(files)) note_part(group, finder, "");
    }
    const auto grouped = files.size() > 1 ? add_groups(files, "") : std::set<fs::path>();
    for (const fs::path& file : files) {
      if (!grouped.contains(file)) found.inputs.push_back(input_of(file, file.filename()));
    }
  }

  const FormatInfo* format_of(const fs::path& file) const {
    for (const FormatInfo* format : search_.formats) {
      if (has_extension(file, *format)) return format;
    }
    std::error_code error;
    for (const FormatInfo* format : search_.formats) {
      if (!format->groups || !format->probes || !fs::is_regular_file(file, error)) continue;
      if (catalog_.load(*format).probe(file)) return format;
    }
    return nullptr;
  }

  FoundInputs found;
  std::vector<SeriesPart> series_parts;
  bool has_skipped_results = false;
  bool has_last_resort = false;

 private:
  bool is_wanted(const fs::path& below) const {
    return !matches_any(search_.exclude, below) &&
           (search_.include.empty() || matches_any(search_.include, below));
  }

  const SeriesFinder* series_finder_of(const FormatInfo& format) const {
    const auto all =
        catalog_.find_extensions(SeriesFinder::extension_kind, format.name, Device::cpu);
    return all.empty() ? nullptr : &all.front()->as<SeriesFinder>();
  }

  static SeriesOrigin origin_of(const SeriesGroup& group, const fs::path& below) {
    return {checksum_of_text(group.identity),
            group.stem,
            {below.empty() ? name_of_folder(group.files.front().parent_path()) : below}};
  }

  /// Notes that the next input to be added may be a part of a series.
  void note_part(SeriesGroup& group, const SeriesFinder* finder, const fs::path& below) {
    if (!group.outline.has_value() || !search_.merge.empty() || search_.are_tiles) return;
    series_parts.push_back(
        {found.inputs.size(), finder, origin_of(group, below), below, std::move(group.outline)});
  }

  struct FoundGroup : SeriesGroup {
    const SeriesFinder* finder = nullptr;
  };

  std::vector<FoundGroup> groups_among(const std::vector<fs::path>& files) const {
    std::map<const FormatInfo*, std::vector<fs::path>> by_format;
    for (const fs::path& file : files) by_format[format_of(file)].push_back(file);
    std::vector<FoundGroup> groups;
    for (const auto& [info, own] : by_format) {
      if (const SeriesFinder* finder = series_finder_of(*info)) {
        for (SeriesGroup& group : finder->group(own)) groups.push_back({std::move(group), finder});
      } else {
        for (FileGroup& group : catalog_.load(*info).group(own)) {
          groups.push_back({{std::move(group), "", "", {}}});
        }
      }
    }
    return groups;
  }

  /// Adds the groups among `files`, which are all in one folder. The groups are named after that
  /// folder. Returns the files that joined a group.
  std::set<fs::path> add_groups(const std::vector<fs::path>& files, const fs::path& below) {
    std::vector<FoundGroup> groups = groups_among(files);
    for (FileGroup& group : groups) {
      if (!group.is_last_resort || !below.empty()) continue;
      has_last_resort = true;
      if (search_.takes_last_resorts) group.left_out_as.clear();
    }
    const auto is_file = [](const FileGroup& group) {
      return group.files.front().filename() == group.label;
    };
    const auto sets = std::ranges::count_if(groups, [&](const FileGroup& group) {
      return !is_file(group) && group.left_out_as.empty();
    });
    std::set<fs::path> grouped;
    for (FoundGroup& group : groups) {
      const fs::path folder = below.empty() ? name_of_folder(files.front().parent_path()) : below;
      if (!group.left_out_as.empty()) {
        found.notices.push_back(
            fmt::format("{}: {}", group.files.front().string(), group.left_out_as));
      } else if (is_file(group)) {
        found.inputs.push_back(input_of(group.files.front(), below / group.label));
      } else {
        note_part(group, group.finder, below);
        found.inputs.push_back(
            {WorkItem(sets == 1 ? folder : folder / group.label, group.files), true});
        if (!group.identity.empty()) found.inputs.back().series = origin_of(group, below);
      }
      grouped.insert(group.files.begin(), group.files.end());
    }
    return grouped;
  }

  const InputSearch& search_;
  const Catalog& catalog_;
  FolderWalk walk_{std::bind_front(&Finder::search_folder, this)};
};

/// Gives the inputs their sidecars, and drops those that are another's data file or sidecar.
void attach_companions(std::vector<FoundInput>& inputs, const Catalog& catalog) {
  std::set<fs::path> companions;
  for (FoundInput& input : inputs) {
    add_sidecars(input, catalog);
    for (const fs::path& sidecar : input.context) companions.insert(sidecar.lexically_normal());
    if (input.is_group) continue;
    companions.insert(catalog.data_file_of(input.files.front()).lexically_normal());
  }
  companions.erase("");
  std::erase_if(inputs, [&](const FoundInput& input) {
    return input.files.size() == 1 && companions.contains(input.files.front().lexically_normal());
  });
}

void apply_context_patterns(FoundInputs& found, const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    bool is_used = found.inputs.empty();
    for (FoundInput& input : found.inputs) is_used = add_context(input, pattern) || is_used;
    if (!is_used) found.notices.push_back("--context " + pattern + ": no input has such a file");
  }
}

void forget_context_among_passed_over(FoundInputs& found) {
  std::set<std::string> context;
  for (const FoundInput& input : found.inputs) {
    for (const fs::path& file : input.context) context.insert(absolute(file).lexically_normal());
  }
  std::erase_if(found.passed_over, [&](const std::string& file) {
    return !context.empty() && context.contains(fs::absolute(file).lexically_normal());
  });
}

void drop_repeats(std::vector<FoundInput>& inputs) {
  std::map<fs::path, fs::path> owners;
  std::erase_if(inputs, [&](const FoundInput& input) {
    std::error_code error;
    const fs::path& first = input.files.front();
    const auto [owner, is_new] = owners.emplace(input.name, first);
    // The file system is consulted only if two names are equal. A missing file will fail later, so
    // it does not take the name.
    if (is_new || !fs::exists(first, error)) return false;
    if (!fs::exists(owner->second, error)) {
      owner->second = first;
      return false;
    }
    if (!fs::equivalent(owner->second, first, error)) {
      throw UsageError(
          fmt::format("{} and {} would share a result folder; name a folder that holds both, "
                      "or run them with different -o",
                      owner->second.string(), first.string()));
    }
    return true;
  });
}

FoundInput merged(const std::vector<FoundInput>& inputs, const std::string& name) {
  if (name.find('/') != std::string::npos) {
    throw UsageError("--merge takes a name, which cannot hold a slash");
  }
  std::set<fs::path> seen;
  FoundInput all{WorkItem(name, {})};
  for (const auto list : {&WorkItem::files, &WorkItem::context}) {
    for (const FoundInput& input : inputs) {
      std::ranges::copy_if(input.*list, std::back_inserter(all.*list), [&](const fs::path& file) {
        return seen.insert(fs::weakly_canonical(fs::absolute(file))).second;
      });
    }
  }
  return all;
}

}  // namespace

fs::path name_of_folder(const fs::path& folder) {
  const fs::path whole = fs::absolute(folder / ".").lexically_normal().parent_path();
  return whole.has_filename() ? whole.filename() : "root";
}

InputSearch search_for(const Plan& plan, InputSearch search) {
  for (const PlannedStage& stage : plan.stages) {
    for (std::size_t option = 0; option < stage.options.size(); ++option) {
      if (stage.options[option].is_input) {
        std::ranges::copy(plan.catalog->formats(stage.info->options[option].reads),
                          std::back_inserter(search.formats));
      }
    }
  }
  search.pipeline_context = plan.context;
  return search;
}

FoundInputs find_inputs(const std::vector<std::string>& arguments, const InputSearch& search,
                        const Catalog& catalog) {
  Finder finder(search, catalog);
  FoundInputs& found = finder.found;
  std::map<fs::path, std::vector<fs::path>> parts;
  std::set<fs::path> named_parts;
  for (const fs::path argument : arguments) {
    std::error_code error;
    if (!fs::is_directory(argument, error)) {
      const FormatInfo* format = finder.format_of(argument);
      if (format != nullptr && format->groups) {
        if (named_parts.insert(argument).second) parts[argument.parent_path()].push_back(argument);
      } else {
        found.inputs.push_back(input_of(argument, argument.filename()));
      }
      continue;
    }
    const std::size_t before = found.inputs.size() + found.failures.size();
    const std::size_t first = found.inputs.size();
    finder.search_tree(argument);
    if ((!search.merge.empty() || search.are_tiles) && search.include.empty()) {
      set_strays_aside(found, first, arguments);
    }
    if (found.inputs.size() + found.failures.size() == before) {
      found.failures.push_back(fmt::format(
          "{}: the folder holds no file that this pipeline reads{}", argument.string(),
          finder.has_skipped_results ? "; --in-results also searches its results" : ""));
    }
  }
  for (const auto& [folder, files] : parts) finder.add_named(files, parts.size() > 1);
  join_series(found, finder.series_parts);
  if (found.inputs.empty() && finder.has_last_resort && !search.takes_last_resorts) {
    InputSearch wider = search;
    wider.takes_last_resorts = true;
    return find_inputs(arguments, wider, catalog);
  }
  attach_companions(found.inputs, catalog);
  for (FoundInput& input : found.inputs) {
    for (const std::string& pattern : search.pipeline_context) add_context(input, pattern);
  }
  apply_context_patterns(found, search.context);
  forget_context_among_passed_over(found);
  if (search.merge.empty()) {
    drop_repeats(found.inputs);
  } else if (!found.failures.empty() || found.inputs.empty()) {
    found.inputs.clear();  // An incomplete merge would look like a complete one.
  } else {
    found.inputs = {merged(found.inputs, search.merge)};
  }
  return found;
}

}  // namespace headrace
