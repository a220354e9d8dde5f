#include "collection/survey.hpp"

#include <algorithm>
#include <map>

#include "collection/failure_note.hpp"
#include "collection/result_draft.hpp"
#include "collection/verdict.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using State = Standing::State;

Standing standing_of(const fs::path& folder, const fs::path& below, const RunRecord& record) {
  Standing standing{record.report.damaged ? State::damaged : State::done,
                    below,
                    record.recipe.reads.empty() ? "" : record.recipe.reads.front().path,
                    "",
                    {}};
  for (const Warning& warning : record.report.warnings) {
    standing.reason += (standing.reason.empty() ? "" : "; ") + warning.message;
  }
  const auto set_unfinished = [&](const std::string& reason) {
    standing.state = State::unfinished;
    standing.reason = reason;
  };
  for (const auto& [name, checksum] : record.written) {
    standing.files.push_back(name);
    if (is_lost(folder, name, record)) set_unfinished("it has lost " + name);
  }
  if (exists(ResultDraft::beside(folder, ResultDraft::old_suffix))) {
    set_unfinished("it is half replaced");
  }
  return standing;
}

void search(const fs::path& folder, const fs::path& below, Survey& found) {
  std::map<fs::path, Standing> results;  // By where their failure would be noted.
  std::vector<fs::path> notes;
  for (const auto& entry :
       fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    const fs::path name = entry.path().filename();
    std::error_code error;
    if (name.native().starts_with(ResultDraft::hidden_prefix)) {
      if (name.extension() == ResultDraft::failure_suffix) notes.push_back(entry.path());
      if (name.extension() == ResultDraft::new_suffix) ++found.drafts;
    } else if (!entry.is_directory(error) || entry.is_symlink(error)) {
      continue;
    } else if (const auto record = read_record(entry.path())) {
      results.emplace(ResultDraft::beside(entry.path(), ResultDraft::failure_suffix),
                      standing_of(entry.path(), below / name, *record));
    } else if (exists(entry.path() / record_name, error)) {
      results[ResultDraft::beside(entry.path(), ResultDraft::failure_suffix)] = {
          State::unfinished, below / name, "", "its run.json cannot be read", {}};
    } else {
      search(entry.path(), below / name, found);
    }
  }
  for (const fs::path& file : notes) {
    if (const auto note = read_failure(file)) {
      results[file] = {State::failed, below / note->result, note->input, note->reason, {}};
    }
  }
  for (auto& [note, standing] : results) found.results.push_back(std::move(standing));
}

}  // namespace

Survey survey(const fs::path& output) {
  Survey found;
  search(output, "", found);
  std::ranges::sort(found.results, [](const Standing& one, const Standing& other) {
    return std::tie(one.state, one.result.native()) < std::tie(other.state, other.result.native());
  });
  return found;
}

}  // namespace headrace
