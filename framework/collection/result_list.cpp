#include "collection/result_list.hpp"

#include <algorithm>
#include <map>

#include "collection/failure_note.hpp"
#include "collection/folder_walk.hpp"
#include "collection/freshness/written_files.hpp"
#include "collection/result_draft.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using State = ResultStatus::State;

ResultStatus status_of(const fs::path& folder, const fs::path& below, const RunRecord& record) {
  ResultStatus status{record.report.damaged ? State::damaged : State::done,
                      below,
                      record.provenance.reads.empty() ? "" : record.provenance.reads.front().path,
                      "",
                      {}};
  status.is_collection = record.provenance.collection.has_value();
  if (status.is_collection) status.input.clear();
  for (const Warning& warning : record.report.warnings) {
    status.reason += (status.reason.empty() ? "" : "; ") + warning.message;
  }
  const auto set_unfinished = [&](const std::string& reason) {
    status.state = State::unfinished;
    status.reason = reason;
  };
  for (const auto& [name, written] : record.written) status.files.push_back(name);
  if (const std::string lack = incompleteness(folder, record); !lack.empty()) {
    set_unfinished("it " + lack);
  }
  if (exists(ResultDraft::hidden_path(folder, ResultDraft::old_suffix))) {
    set_unfinished("it is half replaced");
  }
  return status;
}

/// A run may remove or replace the folder at any moment, and it then has no entries.
fs::directory_iterator entries_of(const fs::path& folder) {
  std::error_code error;
  fs::directory_iterator entries(folder, fs::directory_options::skip_permission_denied, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    throw fs::filesystem_error("cannot read", folder, error);
  }
  return entries;
}

void search(const fs::path& folder, const fs::path& below, ResultList& found, FolderWalk& walk,
            const RecordVisitor& visit) {
  std::map<fs::path, ResultStatus> results;  // The key is the path of the result's failure note.
  std::vector<fs::path> notes;
  for (const auto& entry : entries_of(folder)) {
    const fs::path name = entry.path().filename();
    std::error_code error;
    if (name.native().starts_with(ResultDraft::hidden_prefix)) {
      if (name.extension() == ResultDraft::failure_suffix) notes.push_back(entry.path());
      if (name.extension() == ResultDraft::new_suffix) ++found.drafts;
    } else if (!entry.is_directory(error) ||
               (entry.is_symlink(error) && exists(entry.path() / record_name, error))) {
      continue;  // A link to a result is the user's shortcut, since Headrace never writes through
                 // one.
    } else if (const auto record = read_record(entry.path())) {
      if (visit) visit(below / name, *record);
      results.emplace(ResultDraft::hidden_path(entry.path(), ResultDraft::failure_suffix),
                      status_of(entry.path(), below / name, *record));
      // `--in-results` puts a file's result beside it, if the output folder is the one searched.
      search(entry.path(), below / name, found, walk, visit);
    } else if (exists(entry.path() / record_name, error)) {
      results[ResultDraft::hidden_path(entry.path(), ResultDraft::failure_suffix)] = {
          State::unfinished, below / name, "", "its run.json cannot be read", {}};
    } else {
      walk.descend(entry, below / name);
    }
  }
  for (const fs::path& file : notes) {
    if (const auto note = read_failure(file)) {
      results[file] = {State::failed,      below / note->result, note->input, note->reason, {},
                       note->input.empty()};
    }
  }
  for (auto& [note, status] : results) found.results.push_back(std::move(status));
}

}  // namespace

void sort_results(std::vector<ResultStatus>& results) {
  std::ranges::sort(results, [](const ResultStatus& one, const ResultStatus& other) {
    return std::tie(one.state, other.is_collection, one.result.native()) <
           std::tie(other.state, one.is_collection, other.result.native());
  });
}

ResultList list_results(const fs::path& output, const RecordVisitor& visit) {
  ResultList found;
  FolderWalk walk([&](const fs::path& folder, const fs::path& below) {
    search(folder, below, found, walk, visit);
  });
  walk.run(output);
  sort_results(found.results);
  return found;
}

}  // namespace headrace
