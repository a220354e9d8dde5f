#include "collection/freshness/freshness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "collection/freshness/stored_settings.hpp"
#include "collection/freshness/written_files.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

struct Difference {
  std::string reason;
  /// Whether the stored result belongs to another job, and is not just out of date.
  bool needs_force = false;
};

Difference other_source(const Fingerprint& stored) {
  return {"was made from " + stored.path, true};
}

/// Compares two lists of equal length, file by file.
std::optional<Difference> compare_each(const std::vector<Fingerprint>& stored,
                                       const std::vector<Fingerprint>& wanted) {
  std::optional<Difference> changed;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const Fingerprint& then = stored[i];
    const Fingerprint& now = wanted[i];
    if (now.is_unchanged(then)) continue;
    const bool surely_differs =
        !now.resembles(then) || (!now.checksum.empty() && now.checksum != then.checksum);
    if (surely_differs && then.path != now.path) return other_source(then);
    changed = {fmt::format(fmt::runtime(surely_differs ? "is older than a change to {}"
                                                       : "may be older than a change to {}"),
                           fs::path(then.path).filename().string())};
  }
  return changed;
}

/// Compares two lists of different lengths. An added file, such as a further tile of a merged
/// cloud, updates the result. A missing file needs `--force`, since the result would lose data.
Difference compare_sets(const std::vector<Fingerprint>& stored,
                        const std::vector<Fingerprint>& wanted) {
  std::set<std::string> paths_and_ends;
  for (const Fingerprint& now : wanted) paths_and_ends.insert({now.path, now.ends});
  for (const Fingerprint& then : stored) {
    if (!paths_and_ends.contains(then.path) && !paths_and_ends.contains(then.ends)) {
      return {other_source(then).reason + ", which this run does not read", true};
    }
  }
  return {"was made from other files"};
}

/// Returns the name of a plugin that has been rebuilt since the result was made, if there is one.
std::optional<std::string> rebuilt_plugin(const Provenance& stored, const Plan& plan,
                                          const Provenance& wanted) {
  for (const auto& [name, checksum] : wanted.plugins) {
    const auto then = stored.plugins.find(name);
    const auto is_its = [&, prefix = name + "."](const PlannedStage& stage) {
      return stage.info->name.starts_with(prefix);
    };
    if (then != stored.plugins.end() ? then->second != checksum
                                     : std::ranges::any_of(plan.stages, is_its)) {
      return name;
    }
  }
  return std::nullopt;
}

/// Any change to the context only puts a result out of date, since it is still about the same
/// input.
std::optional<Difference> compare_context(const Provenance& stored, const Provenance& wanted) {
  if (stored.region != wanted.region) return Difference{"is of another region"};
  const auto name = [](const Fingerprint& file) { return fs::path(file.path).filename(); };
  if (!std::ranges::equal(stored.context, wanted.context, {}, name, name)) {
    return Difference{"was made with other context files"};
  }
  const std::optional<Difference> changed = compare_each(stored.context, wanted.context);
  return changed ? std::optional(Difference{changed->reason}) : std::nullopt;
}

/// A collection follows its results and its stages, so no change to them needs `--force`.
std::optional<Difference> compare_collections(const Provenance& stored, const Plan& plan,
                                              const Provenance& wanted) {
  if (!stored.collection || !wanted.collection) return Difference{"is of another kind", true};
  if (stored.collection != wanted.collection) return Difference{"was made from other results"};
  if (stored.settings != wanted.settings) return Difference{"was made by other stages"};
  if (const std::string change = change_in_stages(stored, plan, wanted); !change.empty()) {
    return Difference{change};
  }
  if (stored.reads.size() != wanted.reads.size() || compare_each(stored.reads, wanted.reads)) {
    return Difference{"was made with other files"};
  }
  return std::nullopt;
}

std::optional<Difference> compare(const RunRecord& record, const Plan& plan,
                                  const Provenance& wanted) {
  const Provenance& stored = record.provenance;
  if (stored.collection || wanted.collection) return compare_collections(stored, plan, wanted);
  const bool has_as_many = stored.reads.size() == wanted.reads.size();
  std::optional<Difference> files = has_as_many ? compare_each(stored.reads, wanted.reads)
                                                : compare_sets(stored.reads, wanted.reads);
  const bool is_other_input = files && files->needs_force;
  if (is_other_input && has_as_many) return files;
  if (!stored.series.empty() && stored.series != wanted.series) {
    return Difference{"was made from another series", true};
  }
  if (stored.settings != wanted.settings) {
    // The records of Headrace 0.1.0 do not say what the user asked for, so their stages must tell.
    if (stored.request.empty() ? !has_only_gained_stages(record, plan)
                               : stored.request != wanted.request) {
      const std::string which = differing_settings(record, plan);
      return Difference{"was made with other settings" + (which.empty() ? "" : " (" + which + ")"),
                        true};
    }
    if (!is_other_input) return Difference{"was made by another version of its pipeline"};
  }
  if (is_other_input) return files;
  if (const std::string change = change_in_stages(stored, plan, wanted); !change.empty()) {
    return Difference{change};
  }
  return files;
}

/// Throws if the user has edited one of the result's files. A shorter file may only have been cut
/// short. If the same result is about to be made again, such a file is left for publishing to
/// compare.
void refuse_if_edited(const fs::path& folder, const RunRecord& record, bool is_same_provenance,
                      bool is_stale) {
  std::vector<std::string> names = {record_name};
  for (const auto& [name, written] : record.written) {
    if (!is_same_provenance || !is_shorter(folder / name, written)) names.push_back(name);
  }
  for (const std::string& name : names) {
    if (!exists(symlink_status(folder / name)) || is_untouched(folder, name, record)) continue;
    const std::string message = fmt::format(
        "{} has been edited, so it stays; rename it, or use --name or -o for a new result",
        (folder / name).string());
    if (is_stale) throw Error(message);
    throw ResultConflict(message);
  }
}

}  // namespace

std::string change_in_stages(const Provenance& stored, const Plan& plan, const Provenance& wanted) {
  if (stored.revisions != wanted.revisions) return "was made by other revisions of its stages";
  const auto plugin = rebuilt_plugin(stored, plan, wanted);
  return plugin ? "was made by another build of the plugin " + *plugin : "";
}

Freshness check_freshness(const fs::path& folder, const std::optional<RunRecord>& record,
                          const Plan& plan, const Provenance& wanted, bool force) {
  const fs::file_status found = fs::symlink_status(folder);
  if (!fs::exists(found)) return {false, {}, "has no result yet"};
  if (!fs::is_directory(found)) {
    throw Error(fmt::format("{} is in the way of the result; move it, or use --name or -o",
                            folder.string()));
  }

  if (!record) {
    if (force || fs::is_empty(folder)) return {false, {}, "has no result yet"};
    throw Error(fmt::format("{} holds files but no readable {}; --force adds the result to them",
                            folder.string(), record_name));
  }
  std::optional<Difference> difference = compare(*record, plan, wanted);
  if (!difference) difference = compare_context(record->provenance, wanted);
  if (difference && difference->needs_force && !force) {
    throw ResultConflict(fmt::format("{} {}; --force replaces it, and --name or -o keeps both",
                                     folder.string(), difference->reason));
  }
  const std::string lack = difference ? "" : incompleteness(folder, *record);
  const std::string reason = difference ? difference->reason : lack;
  if (reason.empty() && !force) return {true, record->report, ""};
  refuse_if_edited(folder, *record, !difference,
                   difference ? !difference->needs_force : !lack.empty());
  return {false,
          {},
          reason.empty() ? "is forced" : "has a result that " + reason,
          !lack.empty() && !force};
}

}  // namespace headrace
