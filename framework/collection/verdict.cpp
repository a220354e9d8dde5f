#include "collection/verdict.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "collection/files.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;

struct Difference {
  std::string reason;
  bool needs_force = false;
};

std::optional<Difference> compare(const RunRecord& record, const Plan& plan, const Recipe& wanted) {
  const Recipe& stored = record.recipe;
  std::optional<Difference> changed;
  for (std::size_t i = 0; i < std::min(stored.reads.size(), wanted.reads.size()); ++i) {
    const FileRead& then = stored.reads[i];
    if (then.same_content(wanted.reads[i])) continue;
    if (then.path != wanted.reads[i].path) return Difference{"was made from " + then.path, true};
    changed = {fmt::format("is older than a change to {}", fs::path(then.path).filename().string()),
               false};
  }
  if (stored.settings != wanted.settings || stored.reads.size() != wanted.reads.size()) {
    const std::string which = record.settings_unlike(plan);
    return Difference{"was made with other settings" + (which.empty() ? "" : " (" + which + ")"),
                      true};
  }
  if (stored.revisions != wanted.revisions) {
    return Difference{"was made by other revisions of its stages", false};
  }
  return changed;
}

bool is_there(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

void refuse_if_edited(const fs::path& folder, const RunRecord& record, bool is_stale) {
  std::vector<std::string> names = {record_name};
  for (const auto& [name, checksum] : record.written) names.push_back(name);
  for (const std::string& name : names) {
    if (is_there(folder / name) && !is_untouched(folder, name, record)) {
      const std::string message = fmt::format(
          "{} has been edited, so it stays; rename it, or use --name or -o for a new result",
          (folder / name).string());
      if (is_stale) throw Error(message);
      throw Refusal(message);
    }
  }
}

}  // namespace

Verdict judge(const fs::path& folder, const std::optional<RunRecord>& record, const Plan& plan,
              const Recipe& wanted, bool force) {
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
  if (difference && difference->needs_force && !force) {
    throw Refusal(fmt::format("{} {}; --force replaces it, and --name or -o keeps both",
                              folder.string(), difference->reason));
  }
  for (const auto& [name, checksum] : record->written) {
    if (!difference && is_lost(folder, name, *record)) difference = {"has lost " + name, false};
  }
  if (!difference && !force) return {true, record->report, ""};
  refuse_if_edited(folder, *record, difference && !difference->needs_force);
  return {false, {}, difference ? "has a result that " + difference->reason : "is forced"};
}

bool is_lost(const fs::path& folder, const std::string& name, const RunRecord& record) {
  struct stat status {};
  return lstat((folder / name).c_str(), &status) != 0 ||
         (S_ISREG(status.st_mode) && status.st_size == 0 &&
          record.written.at(name) != checksum_of_text(""));
}

bool is_untouched(const fs::path& folder, const std::string& name, const RunRecord& record) {
  if (!fs::is_regular_file(fs::symlink_status(folder / name))) return false;
  if (name == record_name) return !record.is_edited();
  const auto found = record.written.find(name);
  return found != record.written.end() &&
         (is_empty(folder / name) || found->second == checksum_of_file(folder / name));
}

}  // namespace headrace
