#include "collection/series/naming.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/random_file.hpp>
#include <map>
#include <set>

#include "collection/freshness/fingerprint.hpp"
#include "collection/run_record.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

/// Says what a stored result was made from.
struct StoredSource {
  std::string series;  ///< This is empty in the records of Headrace 0.1.0.
  Fingerprint files;
};

/// Reads each record of an output folder at most once.
class StoredSources {
 public:
  explicit StoredSources(const ResultSettings& settings) : settings_(settings) {}

  /// Returns null if there is no result with this name.
  const StoredSource* named(const fs::path& name) {
    const auto [entry, is_new] = by_name_.try_emplace(name);
    std::optional<StoredSource>& source = entry->second;
    if (is_new) {
      const std::optional<RunRecord> record = read_record(settings_.folder_named(name));
      if (record && !record->provenance.collection && !record->provenance.reads.empty()) {
        source = {record->provenance.series, record->provenance.reads.front()};
      }
    }
    return source ? &*source : nullptr;
  }

  /// Returns the names of the results that a folder's inputs may have. The key of each is its
  /// series, or else the `ends` of its files.
  const std::multimap<std::string, fs::path>& of_folder(const fs::path& folder) {
    const auto [entry, is_new] = by_folder_.try_emplace(folder);
    if (!is_new) return entry->second;
    std::set<fs::path> names = {folder};
    const std::string suffix = "." + settings_.label;
    std::error_code error;
    for (fs::directory_iterator at(settings_.output / folder, error);
         !error && at != fs::directory_iterator(); at.increment(error)) {
      const std::string name = at->path().filename();
      if (name.ends_with(suffix)) {
        names.insert(folder / name.substr(0, name.size() - suffix.size()));
      }
    }
    for (const fs::path& name : names) {
      if (const StoredSource* source = named(name)) {
        entry->second.emplace(source->series.empty() ? source->files.ends : source->series, name);
      }
    }
    return entry->second;
  }

 private:
  const ResultSettings& settings_;
  std::map<fs::path, std::optional<StoredSource>> by_name_;
  std::map<fs::path, std::multimap<std::string, fs::path>> by_folder_;
};

/// Returns `take(files)`, or nothing if a file cannot be read. That input fails when it is run.
std::optional<Fingerprint> try_fingerprint(Fingerprint (*take)(const InputFiles&),
                                           const InputFiles& files) {
  try {
    return take(files);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

bool is_in_folder_of(const FoundInput& input, const StoredSource& source) {
  return std::ranges::any_of(groups_by_folder(input.files), [&](const InputFiles& group) {
    std::error_code error;
    return fs::equivalent(fs::absolute(group.paths.front()).parent_path(), source.files.path,
                          error);
  });
}

/// Gives out the names. Each step is taken for all series before the next, so that surer evidence
/// comes first.
class SeriesNamer {
 public:
  SeriesNamer(FoundInputs& found, const ResultSettings& settings)
      : found_(found), settings_(settings), stored_(settings) {
    for (FoundInput& input : found.inputs) {
      listed_.insert(input.name);
      if (input.series) {
        unnamed_.push_back(&input);
      } else {
        taken_.insert(input.name);
      }
    }
  }

  void run() {
    for (const auto step : {&SeriesNamer::keep_own_result, &SeriesNamer::find_by_identity,
                            &SeriesNamer::find_by_files, &SeriesNamer::find_by_age,
                            &SeriesNamer::keep_free_name, &SeriesNamer::take_new_name}) {
      std::erase_if(unnamed_, [&](FoundInput* input) { return (this->*step)(*input); });
    }
  }

 private:
  bool take(FoundInput& input, const fs::path& name) {
    if (!taken_.insert(name).second) return false;
    if (input.series) input.series->listed_name = std::exchange(input.name, name);
    return true;
  }

  bool take_result_with(const std::string& key, FoundInput& input) {
    const SeriesOrigin& series = input.series.value();
    for (const fs::path& folder : series.folder_names) {
      for (auto [at, end] = stored_.of_folder(folder).equal_range(key); at != end; ++at) {
        const fs::path& name = at->second;
        // Any other name is that of a subfolder, which holds a copy.
        const bool is_own = name == folder || name.filename().native().starts_with(series.stem);
        if (is_own && take(input, name)) return true;
      }
    }
    return false;
  }

  bool keep_own_result(FoundInput& input) {
    const StoredSource* source = stored_.named(input.name);
    return source != nullptr && source->series == input.series.value().identity &&
           take(input, input.name);
  }

  bool find_by_identity(FoundInput& input) {
    return take_result_with(input.series.value().identity, input);
  }

  /// Finds a result that names no series, but was made from the very same files.
  bool find_by_files(FoundInput& input) {
    const auto has_results = [&](const fs::path& folder) {
      return !stored_.of_folder(folder).empty();
    };
    if (std::ranges::none_of(input.series.value().folder_names, has_results)) return false;
    const auto now = try_fingerprint(take_fingerprint, groups_by_folder(input.files).front());
    return now && take_result_with(now->ends, input);
  }

  /// Finds a result that names no series, and whose files have changed. It is this series' result
  /// if the series was in the folder when it was made, and no other could have had its name then.
  bool find_by_age(FoundInput& input) {
    const SeriesOrigin& series = input.series.value();
    const fs::path folder = series.folder_names.front();
    for (const fs::path& name : {folder, folder / series.stem}) {
      const StoredSource* source = stored_.named(name);
      if (source == nullptr || !source->series.empty() || !is_in_folder_of(input, *source) ||
          (name != folder && stored_.named(folder / (series.stem + "-2")) != nullptr)) {
        continue;
      }
      const auto record =
          try_fingerprint(stat_files, {{settings_.folder_named(name) / record_name}});
      const auto first = try_fingerprint(stat_files, {{input.files.front()}});
      // A folder can be renamed without a change to its files, so its newest file then must remain.
      if (record && first && first->changed_ns <= record->modified_ns &&
          times_in(source->files.path).contains(source->files.modified_ns) && take(input, name)) {
        return true;
      }
    }
    return false;
  }

  const std::set<std::int64_t>& times_in(const fs::path& folder) {
    const auto [entry, is_new] = times_.try_emplace(folder);
    for (const fs::path& file : is_new ? files_in(folder) : std::vector<fs::path>()) {
      if (const auto now = try_fingerprint(stat_files, {{file}})) {
        entry->second.insert(now->modified_ns);
      }
    }
    return entry->second;
  }

  /// A result from another folder with the same name is a conflict, which the user must settle.
  bool keep_free_name(FoundInput& input) {
    const StoredSource* source = stored_.named(input.name);
    return (source == nullptr || !is_in_folder_of(input, *source)) && take(input, input.name);
  }

  /// The name holds a part of the identity, so it does not depend on which results are made first.
  bool take_new_name(FoundInput& input) {
    const SeriesOrigin& series = input.series.value();
    const fs::path usual = input.name;
    const fs::path folder = series.folder_names.front();
    const fs::path plain = folder / series.stem;
    const bool is_plain_free = !listed_.contains(plain) && stored_.named(plain) == nullptr;
    if (!is_plain_free || !take(input, plain)) {
      std::string name = plain.string() + "-" + series.identity.substr(series.identity.size() - 8);
      while (!take(input, name)) name += "+";
    }
    found_.notices.push_back(fmt::format("{}: {} is of another series, so this one is named {}",
                                         input.files.front().string(),
                                         settings_.folder_named(usual).string(), input.name));
    return true;
  }

  FoundInputs& found_;
  const ResultSettings& settings_;
  StoredSources stored_;
  std::vector<FoundInput*> unnamed_;
  std::set<fs::path> listed_;
  std::set<fs::path> taken_;
  std::map<fs::path, std::set<std::int64_t>> times_;
};

}  // namespace

void name_series_after_results(FoundInputs& found, const ResultSettings& settings) {
  const auto is_series = [](const FoundInput& input) { return input.series.has_value(); };
  if (std::ranges::any_of(found.inputs, is_series)) SeriesNamer(found, settings).run();
}

}  // namespace headrace
