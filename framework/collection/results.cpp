#include "collection/results.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "collection/failure_note.hpp"
#include "collection/result_draft.hpp"
#include "collection/verdict.hpp"
#include "collection/written_files.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using Kind = Outcome::Kind;

std::string strict_refusal(const RunReport& report) {
  std::string causes;
  for (const Warning& warning : report.warnings) causes += warning.message + "; ";
  return causes + "--strict fails a damaged input";
}

/// A stage may have met a full disk, or the limit on open files, through any library. The words
/// alone could miss it, and asking the disk alone would, if another input has just given its space
/// back.
void throw_if_short_of_room(const Error& error, const fs::path& draft) {
  for (const int number : {ENOSPC, EDQUOT, EMFILE, ENFILE}) {
    const std::error_code code(number, std::generic_category());
    if (std::string_view(error.what()).find(code.message()) != std::string_view::npos) {
      throw fs::filesystem_error("cannot write", draft, code);
    }
  }
  require_space(draft);
}

/// Why no result at all can be written below `output`, if that is what an error shows.
std::optional<std::string> fault_behind(std::error_code code, const fs::path& output) {
  const int number = code.value();
  if (number != ENOSPC && number != EDQUOT) {
    fs::path nearest = absolute(output);
    while (!exists(nearest, code) && nearest.has_relative_path()) nearest = nearest.parent_path();
    if (access(nearest.c_str(), W_OK | X_OK) == 0) return std::nullopt;
  }
  return fmt::format("cannot write in {}: {}", output.string(),
                     std::generic_category().message(number));
}

}  // namespace

fs::path Results::folder_of(const FoundInput& input) const {
  const std::string suffix = "." + settings.label;
  const std::size_t room = most_name_bytes - min(suffix.size(), most_name_bytes);
  return settings.output / input.name.parent_path() /
         (shortened(input.name.filename(), room) + suffix);
}

Outcome Results::attempt(const FoundInput& input, const std::function<Outcome()>& work) const {
  try {
    return work();
  } catch (const Cancelled&) {
    return {Kind::interrupted};
  } catch (const Locked&) {
    return {Kind::locked};
  } catch (const Refusal& error) {
    return {Kind::refused, error.what()};
  } catch (const OutOfMemory& error) {
    return {Kind::out_of_resources, error.what()};
  } catch (const fs::filesystem_error& error) {
    const int number = error.code().value();
    if (number == EMFILE || number == ENFILE)
      return {Kind::out_of_resources, error.code().message()};
    if (error.path1() == input.file) return {Kind::failed, error.code().message()};
    const auto fault = fault_behind(error.code(), settings.output);
    if (fault && !settings.dry_run) return {Kind::machine_fault, *fault};
    return {Kind::failed, fmt::format("{}: {}", error.path1().string(), error.code().message())};
  } catch (const std::exception& error) {
    return {Kind::failed, error.what()};
  }
}

Results::Judged Results::judge_input(
    const FoundInput& input, const std::function<Recipe(const Recipe*)>& find_recipe) const {
  const fs::path folder = folder_of(input);
  Judged judged{{}, read_record(folder), {}};
  try {
    judged.recipe = find_recipe(judged.record ? &judged.record->recipe : nullptr);
  } catch (const Error& error) {
    // A result does not go bad because its input's disk is not mounted.
    judged.outcome = {judged.record ? Kind::refused : Kind::failed, error.what()};
    return judged;
  }
  Verdict verdict = judge(folder, judged.record, plan, judged.recipe, settings.force);
  if (verdict.report.damaged && settings.strict) throw Refusal(strict_refusal(verdict.report));
  judged.outcome = {verdict.up_to_date ? Kind::up_to_date : Kind::to_do, std::move(verdict.reason),
                    std::move(verdict.report)};
  for (const Fingerprint& read : judged.recipe.reads) judged.outcome.bytes += read.size;
  judged.is_only_incomplete = verdict.is_only_incomplete;
  return judged;
}

Outcome Results::look(const FoundInput& input) const {
  const bool is_settled = settings.dry_run || !ResultDraft::has_leftovers(folder_of(input));
  const auto find_recipe = [&](const Recipe* stored) { return recipes_.to_compare(input, stored); };
  Outcome outcome = attempt(input, [&] { return judge_input(input, find_recipe).outcome; });
  if (!is_settled || outcome.kind == Kind::out_of_resources) outcome.kind = Kind::to_do;
  return outcome;
}

RunReport Results::run_and_checksum(const FoundInput& input, Recipe& recipe,
                                    const std::function<RunReport()>& run) const {
  std::future<void> checksums =
      std::async(std::launch::async, [&] { recipes_.add_checksums(input, recipe); });
  RunReport report = run();
  checksums.get();
  if (report.damaged && settings.strict) throw Error(strict_refusal(report));
  const Recipe after = recipes_.to_record(input);
  const auto looks_same = [](const Fingerprint& one, const Fingerprint& other) {
    return one.resembles(other) && one.modified_ns == other.modified_ns;
  };
  if (!std::ranges::equal(recipe.reads, after.reads, looks_same)) {
    throw Error("the file changed while it was being read");
  }
  // A new change time may only mean new permissions. Without a checksum the next run plays safe.
  for (std::size_t i = 0; i < after.reads.size(); ++i) {
    if (!after.reads[i].is_same_file(recipe.reads[i])) recipe.reads[i].checksum.clear();
  }
  return report;
}

Outcome Results::make(const FoundInput& input, const std::string& gpu_name, const Runner& run,
                      std::atomic<bool>& is_reading) const {
  return attempt(input, [&] {
    const fs::path folder = folder_of(input);
    ResultDraft draft(folder);
    Judged judged = judge_input(input, [&](const Recipe* stored) {
      is_reading = true;
      Recipe recipe = recipes_.to_record(input, stored);
      is_reading = false;
      return recipe;
    });
    if (judged.outcome.kind == Kind::up_to_date) draft.forget_failure();
    if (judged.outcome.kind != Kind::to_do) return judged.outcome;
    Outcome outcome{Kind::made};
    try {
      is_reading = true;
      outcome.report =
          run_and_checksum(input, judged.recipe, [&] { return run(input.file, draft.folder()); });
      is_reading = false;
      write_record(draft.folder(), plan, judged.recipe, outcome.report, gpu_name);
    } catch (const Error& error) {
      throw_if_short_of_room(error, draft.folder());
      throw;
    }
    if (judged.is_only_incomplete) {
      if (const auto edits = proven_edits(folder, *judged.record, draft.folder()); !edits.empty()) {
        record_edits(folder, *judged.record, edits);
        draft.forget_failure();
        return Outcome{Kind::up_to_date, "", judged.record->report};
      }
    }
    draft.publish();
    for (const fs::path& file : draft.renamed_files()) {
      outcome.report.warnings.push_back(
          {"kept_file",
           "a file that may be your edit was written again; the earlier one is now " +
               file.string(),
           1});
    }
    return outcome;
  });
}

void Results::clear_up(const FoundInput& input) const {
  attempt(input, [&] {
    const ResultDraft draft(folder_of(input));
    return Outcome();
  });
}

std::optional<std::string> Results::note_failure(const FoundInput& input,
                                                 const std::string& reason) const {
  const Outcome noted = attempt(input, [&] {
    const fs::path folder = folder_of(input);
    ResultDraft(folder).publish_failure(
        text_of(FailureNote{folder.filename(), absolute(fs::path(input.file.c_str())), reason}));
    return Outcome();
  });
  return noted.kind == Kind::machine_fault ? std::optional(noted.reason) : std::nullopt;
}

}  // namespace headrace
